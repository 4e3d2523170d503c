#include "host/domain.hpp"

#include <unistd.h>

#include <cstdio>
#include <tracer/net/stand_in.hpp>

namespace tr::host {
namespace {

using links::connection_t;
using links::level_t;

constexpr std::int64_t kRescanPause = 250 * os::kMillisecond;

bool is_same_user(int socket) noexcept {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

}  // namespace

result_t<links::endpoint_t*> domain_t::open(links::context_t& context, const char* domain,
                                            std::string_view name,
                                            std::atomic<bool>& scanned) noexcept {
  mem::block_source_t& source = context.router.source();
  auto* self = mem::create<domain_t>(source, context, name, scanned);
  if (!self) return std::unexpected(os::out_of_memory());
  status_t status = self->directory_.open(domain);
  if (!failed(status)) status = self->directory_.publish(self->id_, self->acceptor_);
  if (failed(status)) {
    mem::destroy(source, self);
    return std::unexpected(status);
  }
  (void)std::snprintf(self->url.text.data(), self->url.text.size(), "domain://%s", domain);
  return self;
}

void domain_t::start() noexcept { context_.loop.schedule(*this, 0); }

void domain_t::close() noexcept {
  closing_ = true;
  if (mount) scanned_.store(false);
  directory_.remove(id_);
  acceptor_.close();
  if (!mount) {
    on_round_end();
    return;
  }
  while (connection_t* connection = connections_.front()) connection->close("this node is leaving");
  while (member_t* member = members_.front()) forget(*member);
  context_.loop.cancel(*this);
  context_.loop.at_round_end(*this);
}

void domain_t::on_round_end() noexcept { mem::destroy(context_.router.source(), this); }

template <class Match>
domain_t::member_t* domain_t::find(Match match) noexcept {
  for (member_t& member : members_) {
    if (match(member)) return &member;
  }
  return nullptr;
}

void domain_t::on_timer() noexcept {
  const int error = directory_.for_each(bind_hook<&domain_t::on_found, const member_id_t&>(this));
  if (error != 0) {
    context_.log(level_t::warning, "cannot list %s: %s", directory_.path(),
                 os::describe_errno(error));
  }
  for (member_t& member : members_) {
    if (member.answer_by <= context_.loop.round_start()) {
      member.answer_by = os::kNever;
      net::stand_in_t::lose_patience(*member.peer);
      context_.log(level_t::warning, "%s has not answered; is it stopped?",
                   member.peer->mount->text());
    }
    context_.loop.schedule(*this, member.answer_by);
    if (!member.connection) dial(member);
  }
  if (scanned_.exchange(true)) return;
  // Only now, or a member that dialled first would be taken for one that had already answered.
  acceptor_.start(context_, bind_hook<&domain_t::on_accepted, os::descriptor_t&>(this));
  context_.router.announce();
}

void domain_t::on_found(const member_id_t& id) noexcept {
  if (id.text() == id_.text()) return;
  if (find([&](const member_t& member) { return member.id.text() == id.text(); })) return;
  member_t* member = add(id);
  if (!member) return;
  member->answer_by = context_.loop.round_start() + context_.handshake_timeout;
  if (!failed(net::stand_in_t::open(*member->peer))) return;
  forget(*member);
  on_out_of_memory(id);
}

void domain_t::dial(member_t& member) noexcept {
  os::descriptor_t socket = directory_.dial(member.id);
  if (!socket && (errno == ECONNREFUSED || errno == ENOENT)) {
    directory_.remove(member.id);
    forget(member);
    return;
  }
  if (socket) member.connection = open_connection(std::move(socket));
  if (!member.connection) {
    scan_again_soon();
  } else if (!greet(*member.connection)) {
    member.connection->close("it could not be greeted");
  }
}

void domain_t::on_accepted(os::descriptor_t& socket) noexcept {
  // One that is silent has most likely been stopped; it dials again when it finds this closed.
  if (connection_t* connection = open_connection(std::move(socket))) {
    context_.loop.schedule(*connection, context_.loop.round_start() + context_.handshake_timeout);
  }
}

connection_t* domain_t::open_connection(os::descriptor_t socket) noexcept {
  if (!is_same_user(socket.get())) return nullptr;
  connection_t* connection =
      connection_t::open(context_, std::move(socket), *this, net::peer_t::kMaxMemberFrame);
  if (connection) connections_.push_back(*connection);
  return connection;
}

// A NAME, after its length. A new socket always has room for it.
bool domain_t::greet(const connection_t& connection) noexcept {
  std::array<std::byte, 4 + wire::kMinHeaderBytes + sizeof id_> record{};
  const auto header = wire::header_t::of(wire::type_t::name, id_.text().size());
  std::byte* end = wire::store(record.data(), static_cast<std::uint32_t>(header.total_size()));
  end = copy_bytes(header.write(end), as_bytes(id_.text()));
  const auto size = end - record.data();
  return send(connection.fd(), record.data(), static_cast<std::size_t>(size), MSG_NOSIGNAL) == size;
}

void domain_t::on_greeting(connection_t& connection, bytes_t frame) noexcept {
  const wire::tlv_t name = wire::reader_t(frame).next();
  const auto id =
      name.is(wire::type_t::name) ? member_id_t::parse(as_text(name.body())) : std::nullopt;
  if (!id) {
    connection.close("it is not a member");
    return;
  }
  member_t* member = find([&](const member_t& known) { return known.connection == &connection; });
  if (!member) {
    member = find([&](const member_t& known) { return known.id.text() == id->text(); });
    connection_t* rival = member ? member->connection : nullptr;
    const bool keeps_rival = rival && (rival->peer() || id_.text() < id->text());
    if (!member) member = add(*id);
    if (!member || keeps_rival) {
      connection.close("there is another connection to it");
      return;
    }
    member->connection = &connection;
    if (rival) rival->close("there is another connection to it");
    if (!greet(connection)) {
      connection.close("it could not be greeted");
      return;
    }
  }
  member->answer_by = os::kNever;
  context_.loop.cancel(connection);
  connection.attach(*member->peer);
  context_.log(level_t::info, "%s joined", member->peer->mount->text());
}

// The next scan sweeps a dead member's socket, and dials a live one again.
void domain_t::on_closed(connection_t& connection, const char* cause) noexcept {
  connections_.remove(connection);
  member_t* member = find([&](const member_t& known) { return known.connection == &connection; });
  if (!member) return;
  member->connection = nullptr;
  if (closing_) return;
  if (connection.peer()) {
    context_.log(level_t::info, "%s left: %s", member->peer->mount->text(), cause);
    forget(*member);
    scan_again_soon();
  } else {
    // Someone may be waiting to hear from it, and it may simply have exited.
    context_.loop.schedule(*this,
                           context_.loop.round_start() +
                               std::min(kRescanPause, ++member->refusals * os::kMillisecond));
  }
}

// Two members may have chosen one name; here the later is known by its tag.
domain_t::member_t* domain_t::add(const member_id_t& id) noexcept {
  net::router_t& router = context_.router;
  const auto mount_as = [&](bytes_t name) {
    wire::key_t key;
    (void)key.parse(kMount);
    (void)key.push(name);
    return router.mount(key.bytes(), net::peer_t::kind_t::member, net::rights_t::admin);
  };
  result_t<net::peer_ref_t> peer = mount_as(as_bytes(id.name()));
  if (!peer) peer = mount_as(as_bytes(id.text()).last(member_id_t::kTagBytes));
  member_t* member = peer ? mem::create<member_t>(router.source(), id, *peer) : nullptr;
  if (member) {
    members_.push_back(*member);
  } else {
    if (peer) router.unmount(**peer);
    on_out_of_memory(id);
  }
  return member;
}

void domain_t::on_out_of_memory(const member_id_t& id) noexcept {
  context_.log(level_t::warning, "out of memory for the member %s", id.file());
  scan_again_soon();
  const mem::guard_scope_t lock(context_.router.guard);
  context_.router.note_failure({status_t::backpressure, mount->mount, 0});
}

void domain_t::forget(member_t& member) noexcept {
  context_.router.unmount(*member.peer);
  members_.remove(member);
  mem::destroy(context_.router.source(), &member);
}

void domain_t::scan_again_soon() noexcept {
  context_.loop.schedule(*this, context_.loop.round_start() + kRescanPause);
}

}  // namespace tr::host
