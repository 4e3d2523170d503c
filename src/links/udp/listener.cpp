#include "links/udp/listener.hpp"

#include "links/place.hpp"

namespace tr::links::udp {

void listener_t::start() noexcept { context_.loop.schedule(*this, 0); }

void listener_t::close() noexcept {
  if (!mount) {
    on_round_end();
    return;
  }
  while (session_t* session = sessions_.front()) session->close("the listener closed");
  for (socket_t& socket : sockets) socket.close();
  context_.loop.cancel(*this);
  context_.loop.at_round_end(*this);
}

void listener_t::on_round_end() noexcept { mem::destroy(context_.router.source(), this); }

void listener_t::on_timer() noexcept {
  bool is_watching = true;
  for (socket_t& socket : sockets) {
    if (socket.watch(context_.loop, context_.scratch, *this)) continue;
    is_watching = false;
    note_refusal(os::describe_errno(errno));
  }
  for (session_t& session : sessions_) session.tick();
  if (!is_watching || !sessions_.empty()) {
    context_.loop.schedule(*this, context_.loop.round_start() + kTick);
  }
}

void listener_t::on_datagrams(const route_t& route, bundle_t bundle) noexcept {
  std::uint64_t superseded = 0;
  while (!bundle.empty()) {
    session_t* session = by_route_.find(mem::key_bytes(route));
    if (!session) session = admit(route, bundle.front(), superseded);
    if (!session) {
      bundle.pop_front();
      continue;
    }
    session->receive(bundle);
    superseded = session->superseded();
  }
}

session_t* listener_t::admit(const route_t& route, bytes_t datagram,
                             std::uint64_t superseded) noexcept {
  mem::block_source_t& source = context_.router.source();
  const std::optional<probe_t> probe = probe_t::parse(datagram, source);
  if (probe ? probe->is_answer || probe->kind != probe_t::kind_t::hello
            : failed(wire::check_tree(datagram.subspan(is_numbered(datagram) ? kNumberBytes : 0),
                                      source))) {
    return nullptr;
  }
  if (!make_room()) {
    os::message_t cause;
    cause.format("it has its limit of %u peers", context_.max_peers);
    note_refusal(cause.text());
    if (probe && !is_group_) {
      probe_t{probe->kind, probe->session, /*is_answer=*/true, /*is_refusal=*/true}.send(route,
                                                                                         source);
    }
    return nullptr;
  }

  const result_t<net::peer_ref_t> peer = mount_peer(route);
  if (!peer) {
    note_refusal(status_name(peer.error()));
    return nullptr;
  }
  const auto role = is_group_ ? session_t::role_t::group_member : session_t::role_t::listener;
  session_t* session = session_t::open(context_, *this, route, role, superseded);
  if (!session || !by_route_.insert(source, *session)) {
    note_refusal(os::describe_errno(session ? ENOMEM : errno));
    mem::destroy(source, session);
    context_.router.unmount(**peer);
    return nullptr;
  }
  sessions_.push_back(*session);
  if (!is_group_) unverified_.push_back(*session);
  context_.loop.schedule(*this, context_.loop.round_start() + kTick);
  session->attach(**peer);
  context_.log(level_t::info, "%s connected to %s", (*peer)->mount->text(), url.text.data());
  return session;
}

bool listener_t::make_room() noexcept {
  if (by_route_.size() < context_.max_peers) return true;
  session_t* oldest = unverified_.front();
  if (oldest) oldest->close("its address was not verified, and the listener was full");
  return oldest != nullptr;
}

result_t<net::peer_ref_t> listener_t::mount_peer(const route_t& route) noexcept {
  net::peer_traits_t traits(rights_);
  const os::message_t address = describe(address_t::of(&route.remote, route.remote_size));
  traits.address = address.text();
  traits.max_frame = kMaxFrame;
  traits.lossy = true;
  traits.group = is_group_;
  return mount_client(traits);
}

// A refused sender keeps sending, so it is said at most once a second.
void listener_t::note_refusal(const char* cause) noexcept {
  context_.router.note_refusal(*mount, cause);
  if (context_.loop.round_start() < next_warning_) return;
  next_warning_ = context_.loop.round_start() + os::kSecond;
  context_.log(level_t::warning, "%s refused a sender: %s", url.text.data(), cause);
}

void listener_t::on_verified(session_t& session) noexcept { unverified_.remove(session); }

void listener_t::on_closed(session_t& session, const char* cause) noexcept {
  sessions_.remove(session);
  unverified_.remove(session);
  by_route_.erase(context_.router.source(), session);
  context_.log(level_t::info, "%s left: %s", session.peer()->mount->text(), cause);
}

}  // namespace tr::links::udp
