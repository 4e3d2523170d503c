#include "host/member_link.hpp"

#include <sys/epoll.h>
#include <unistd.h>

#include <tracer/net/fwd_builder.hpp>

#include "os/passing.hpp"

// A greeting is a u32 length, a NAME and, from an end that has the region, a VALUE with the version
// of its layout. It is read exactly, since what follows it belongs to the link.
namespace tr::host {
namespace {

using links::shm::mapping_t;

constexpr std::size_t kPrefixBytes = 4;
using greeting_t = std::array<std::byte, 32 + sizeof(member_id_t)>;

bool is_same_user(int socket) noexcept {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

std::byte* put_tlv(std::byte* to, wire::type_t type, bytes_t body) noexcept {
  return copy_bytes(wire::header_t::of(type, body.size()).write(to), body);
}

}  // namespace

member_link_t* member_link_t::open(links::context_t& context, os::descriptor_t socket, side_t side,
                                   hooks_t hooks) noexcept {
  if (!is_same_user(socket.get())) return nullptr;
  mem::block_source_t& source = context.router.source();
  auto* link = mem::create<member_link_t>(source, context, std::move(socket), side, hooks);
  if (!link || !context.loop.add(link->socket_.get(), *link, EPOLLIN)) {
    mem::destroy(source, link);
    return nullptr;
  }
  // A caller that is silent has most likely been stopped; it dials again when it finds this closed.
  if (side == side_t::acceptor) {
    context.loop.schedule(*link, context.loop.round_start() + context.handshake_timeout);
  }
  return link;
}

bool member_link_t::greet(const member_id_t& self, bool may_share) noexcept {
  os::descriptor_t file;
  if (!may_share) {
    region_ = {};
    why_unshared_ = "its last link broke";
  } else if (side_ == side_t::dialler) {
    region_ = mapping_t::create("tracer-link", sizeof(links::shm::region_t),
                                mapping_t::access_t::write, file);
    if (!region_) why_unshared_ = os::describe_errno(errno);
  }
  greeting_t greeting{};
  std::byte* body = greeting.data() + kPrefixBytes;
  std::byte* named = put_tlv(body, wire::type_t::name, as_bytes(self.text()));
  std::byte* offered =
      put_tlv(named, wire::type_t::value, std::as_bytes(std::span(&links::shm::kVersion, 1)));
  const auto send = [&](std::byte* end, int with) {
    wire::store(greeting.data(), static_cast<std::uint32_t>(end - body));
    return os::send_with(socket_.get(), {greeting.data(), end}, with);
  };
  if (region_ && send(offered, file.get())) return true;
  // The system limits the descriptors that are on their way.
  if (std::exchange(region_, {})) why_unshared_ = os::describe_errno(errno);
  if (send(named, -1)) return true;
  close("it could not be greeted");
  return false;
}

void member_link_t::on_ready(std::uint32_t /*events*/) noexcept {
  if (!socket_) return;
  greeting_t greeting{};
  const ssize_t peeked = recv(socket_.get(), greeting.data(), kPrefixBytes, MSG_PEEK);
  if (peeked < 0 && (errno == EAGAIN || errno == EINTR)) return;
  const std::size_t length = wire::load<std::uint32_t>(greeting.data());
  const mut_bytes_t whole =
      std::span(greeting).first(kPrefixBytes + std::min(length, greeting.size() - kPrefixBytes));
  const os::received_t received = os::receive_with(socket_.get(), whole);

  wire::reader_t parts(whole.subspan(kPrefixBytes));
  const wire::tlv_t name = parts.next();
  const auto id =
      name.is(wire::type_t::name) ? member_id_t::parse(as_text(name.body())) : std::nullopt;
  if (!id || received.size < 0 ||
      static_cast<std::size_t>(received.size) - kPrefixBytes != length) {
    close("it is not a member");
    return;
  }
  if (parts.next().number<std::uint8_t>() != links::shm::kVersion) {
    region_ = {};
  } else if (received.lost_file) {
    why_unshared_ = os::describe_errno(EMFILE);
  } else if (side_ == side_t::acceptor) {
    take_offer(received.file);
  }
  hooks_.on_greeting(*this, *id);
}

void member_link_t::take_offer(const os::descriptor_t& file) noexcept {
  region_ = mapping_t::open(file, mapping_t::access_t::write);
  if (region_.bytes().size() == sizeof(links::shm::region_t)) return;
  why_unshared_ = !region_ && mapping_t::is_out_of_room(errno)
                      ? net::kOutOfMemory
                      : "what it offered is not sealed memory of the right size";
  region_ = {};
}

bool member_link_t::attach(net::peer_t& peer, const links::shm::pool_t* pool,
                           os::descriptor_t& spare) noexcept {
  context_.loop.cancel(*this);
  context_.loop.remove(socket_.get());
  if (region_) {
    shared_ =
        links::shm::link_t::open(context_, std::move(socket_), std::move(region_), side_, pool,
                                 spare, bind_hook<&member_link_t::end, const char*>(this));
  } else {
    stream_ = links::connection_t::open(context_, std::move(socket_), *this,
                                        net::peer_t::kMaxMemberFrame);
  }
  if (!is_attached()) {
    end(net::kOutOfMemory);
    return false;
  }
  {
    const mem::guard_scope_t lock(peer.guard);
    peer.transport = shared_ ? "shm" : "unix";
  }
  if (shared_) {
    shared_->attach(peer);
    return true;
  }
  stream_->attach(peer);
  context_.log(links::level_t::warning, "%s is linked by a socket, for want of shared memory: %s",
               peer.mount->text(), why_unshared_);
  return true;
}

void member_link_t::on_dropped(const links::shm::pool_t::chunk_t& chunk) noexcept {
  if (shared_) shared_->on_dropped(chunk);
}

void member_link_t::on_timer() noexcept { close("it did not introduce itself in time"); }

void member_link_t::close(const char* cause) noexcept {
  if (has_ended_) return;
  if (shared_) {
    shared_->close(cause);
  } else if (stream_) {
    stream_->close(cause);
  } else {
    context_.loop.cancel(*this);
    context_.loop.remove(socket_.get());
    socket_ = {};
    end(cause);
  }
}

void member_link_t::on_closed(links::connection_t& /*connection*/, const char* cause) noexcept {
  end(cause);
}

void member_link_t::end(const char* cause) noexcept {
  has_ended_ = true;
  context_.loop.at_round_end(*this);
  hooks_.on_closed(*this, cause);
}

void member_link_t::on_round_end() noexcept { mem::destroy(context_.router.source(), this); }

}  // namespace tr::host
