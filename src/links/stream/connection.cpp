#include "links/stream/connection.hpp"

#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include <tracer/net/fwd_builder.hpp>
#include <tracer/net/ingress.hpp>

#include "links/stream/socket.hpp"

// A connection's life, and its receiving side.
namespace tr::links {

connection_t::connection_t(context_t& context, os::descriptor_t socket, connection_owner_t& owner,
                           std::size_t max_frame) noexcept
    : context_(context),
      socket_(std::move(socket)),
      owner_(owner),
      reader_(context.router.source(), max_frame),
      is_tcp_(tune_socket(socket_.get())),
      queue_(context.router.source()) {}

connection_t* connection_t::open(context_t& context, os::descriptor_t socket,
                                 connection_owner_t& owner, std::size_t max_frame) noexcept {
  mem::block_source_t& source = context.router.source();
  auto* connection =
      mem::create<connection_t>(source, context, std::move(socket), owner, max_frame);
  errno = ENOMEM;
  if (connection && context.loop.add(connection->fd(), *connection, EPOLLIN)) return connection;
  mem::destroy(source, connection);
  return nullptr;
}

void connection_t::attach(net::peer_t& peer) noexcept {
  peer_ = net::peer_ref_t::retain(&peer);
  context_.router.link_up(peer, *this);
}

void connection_t::close(const char* cause) noexcept {
  if (std::exchange(closed_, true)) return;
  if (peer_) {
    {
      const mem::guard_scope_t lock(peer_->guard);
      write_out();
      pace_ = pace_t::broken;
    }
    context_.router.link_down(*peer_);
  }
  context_.loop.cancel(*this);
  context_.loop.remove(fd());
  context_.loop.at_round_end(*this);
  owner_.on_closed(*this, cause);
}

void connection_t::on_round_end() noexcept {
  if (closed_) {
    mem::destroy(context_.router.source(), this);
    return;
  }
  const mem::guard_scope_t lock(peer_->guard);
  if (pace_ != pace_t::idle) return;
  write_out();
  if (queue_.empty()) queue_.reset();
}

void connection_t::on_ready(std::uint32_t events) noexcept {
  if (!closed_ && (events & ~EPOLLOUT) != 0) receive();
  if (closed_ || (events & EPOLLOUT) == 0) return;
  const mem::guard_scope_t lock(peer_->guard);
  write_out();
  peer_->pump();
}

void connection_t::receive() noexcept {
  // After a large frame, reading only a little past it lets the next land in its own block too.
  constexpr std::size_t kLargeFrame = std::size_t{32} << 10;
  constexpr std::size_t kLookAhead = 256;
  constexpr int kReadsPerRound = 8;

  std::optional<net::ingress_t> ingress;
  if (peer_) ingress.emplace(*peer_, context_.loop.round_start());
  const auto sink = [&](bytes_t frame, graph::value_t* block) {
    expects_large_ = frame.size() >= kLargeFrame;
    if (ingress) [[likely]] {
      (*ingress)(frame, block);
    } else if (!closed_) {
      owner_.on_greeting(*this, frame);
      if (peer_) ingress.emplace(*peer_, context_.loop.round_start());
    }
  };

  for (int reads = 0; reads < kReadsPerRound && !closed_; ++reads) {
    const mut_bytes_t landing = reader_.landing();
    if (!landing.empty()) expects_large_ = reader_.gathered_length() >= kLargeFrame;
    const mut_bytes_t scratch =
        expects_large_ ? context_.scratch.first(kLookAhead) : context_.scratch;
    std::array<iovec, 2> parts{
        {{landing.data(), landing.size()}, {scratch.data(), scratch.size()}}};
    const ssize_t result = landing.empty() ? recv(fd(), scratch.data(), scratch.size(), 0)
                                           : readv(fd(), parts.data(), parts.size());
    if (result <= 0) {
      if (result == 0) close("the peer closed the connection");
      if (result < 0 && errno != EAGAIN && errno != EINTR) close(os::describe_errno(errno));
      return;
    }
    context_.loop.traffic.received = true;
    close_sends_.store(0, std::memory_order_relaxed);

    const auto size = static_cast<std::size_t>(result);
    const std::size_t landed = std::min(size, landing.size());
    if (landed != 0) reader_.landed(landed, sink);
    const status_t status = reader_.feed(scratch.first(size - landed), sink);
    if (failed(status)) {
      close(status == status_t::too_large ? "it sent a frame over the size limit"
                                          : net::kOutOfMemory);
    }
    if (scratch.size() != kLookAhead || size < landing.size() + scratch.size()) return;
  }
}

}  // namespace tr::links
