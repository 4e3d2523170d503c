#include "links/stream/listener.hpp"

#include <charconv>

namespace tr::links {

void listener_t::start() noexcept {
  for (acceptor_t& acceptor : acceptors) {
    acceptor.start(context_, bind_hook<&listener_t::on_accepted, os::descriptor_t&>(this));
  }
}

void listener_t::close() noexcept {
  if (clean_up) clean_up(url);
  for (acceptor_t& acceptor : acceptors) acceptor.close();
  if (!mount) {
    on_round_end();
    return;
  }
  while (connection_t* client = clients_.front()) client->close("the listener closed");
  context_.loop.at_round_end(*this);
}

void listener_t::on_round_end() noexcept { mem::destroy(context_.router.source(), this); }

void listener_t::on_accepted(os::descriptor_t& socket) noexcept {
  net::router_t& router = context_.router;
  if (client_count_ >= context_.max_peers) {
    context_.log(level_t::warning, "%s refused a client: it has its limit of %u peers",
                 url.text.data(), context_.max_peers);
    return;
  }
  std::array<char, 24> name{'p'};
  const char* name_end = std::to_chars(&name[1], name.end(), names_used_++).ptr;
  wire::key_t key;
  (void)key.append(mount->mount->key());
  const bool named = key.push(as_bytes({name.data(), name_end})) == wire::path_fault_t::none;

  const result_t<net::peer_ref_t> peer =
      named ? router.mount(key.bytes(), net::peer_t::kind_t::accepted, rights_)
            : std::unexpected(status_t::invalid_path);
  connection_t* client =
      peer ? connection_t::open(context_, std::move(socket), *this, (*peer)->max_frame) : nullptr;
  if (!client) {
    context_.log(level_t::warning, "%s refused a client: %s", url.text.data(),
                 peer ? os::describe_errno(errno) : status_name(peer.error()));
    if (peer) router.unmount(**peer);
    return;
  }
  clients_.push_back(*client);
  ++client_count_;
  client->attach(**peer);
  context_.log(level_t::info, "%s connected to %s", (*peer)->mount->text(), url.text.data());
}

void listener_t::on_closed(connection_t& connection, const char* cause) noexcept {
  clients_.remove(connection);
  --client_count_;
  context_.log(level_t::info, "%s left: %s", connection.peer()->mount->text(), cause);
}

}  // namespace tr::links
