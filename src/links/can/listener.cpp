#include "links/can/listener.hpp"

#include <charconv>

namespace tr::links::can {

void listener_t::on_timer() noexcept {
  station_.listener = this;
  station_.start();
}

void listener_t::close() noexcept {
  if (!mount) {
    station_.release(station_t::kAnyPeer);
    on_round_end();
    return;
  }
  station_.listener = nullptr;
  for (session_t& session : station_.sessions) {
    if (!session.is_dialled()) session.hang_up("the listener closed");
  }
  station_.release(station_t::kAnyPeer);
  context_.loop.cancel(*this);
  context_.loop.at_round_end(*this);
}

result_t<net::peer_ref_t> listener_t::mount_peer(number_t node) noexcept {
  std::array<char, 8> name{'n'};
  const char* name_end = std::to_chars(&name[1], name.end(), node).ptr;
  wire::key_t key;
  (void)key.append(mount->mount->key());
  if (key.push(as_bytes({name.data(), name_end})) != wire::path_fault_t::none) {
    return std::unexpected(status_t::invalid_path);
  }
  net::peer_traits_t traits(rights_);
  session_t::describe_peer(station_.settings, traits);
  return context_.router.mount(key.bytes(), net::peer_t::kind_t::accepted, traits);
}

session_t* listener_t::admit(number_t node) noexcept {
  if (peer_count_ >= context_.max_peers) {
    context_.router.note_refusal(*mount, "it has its limit of peers");
    return nullptr;
  }
  const result_t<net::peer_ref_t> peer = mount_peer(node);
  session_t* session = peer ? station_.open_session(node, *this, **peer) : nullptr;
  if (!session) {
    if (peer) context_.router.unmount(**peer);
    context_.router.note_refusal(*mount, status_name(peer ? status_t::backpressure : peer.error()));
    return nullptr;
  }
  ++peer_count_;
  session->attach();
  context_.log(level_t::info, "%s is on %s", (*peer)->mount->text(), url.text.data());
  return session;
}

void listener_t::on_closed(session_t& session, const char* cause) noexcept {
  --peer_count_;
  context_.log(level_t::info, "%s left: %s", session.peer().mount->text(), cause);
}

}  // namespace tr::links::can
