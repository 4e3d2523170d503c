#include "links/stream/listener.hpp"

#include "links/place.hpp"

namespace tr::links {

void listener_t::start() noexcept {
  for (acceptor_t& acceptor : acceptors) {
    acceptor.on_exhausted = bind_hook<&listener_t::on_exhausted>(this);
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
  if (client_count_ >= context_.max_peers && !shed_newcomer()) {
    os::message_t cause;
    cause.format("it has its limit of %u peers", context_.max_peers);
    on_refused(cause.text());
    return;
  }
  disposed_t<channel_t> channel = channels ? channels->make() : nullptr;
  errno = ENOMEM;
  connection_t* client = channels && !channel
                             ? nullptr
                             : connection_t::open(context_, std::move(socket), *this,
                                                  context_.router.limits().max_frame);
  if (!client) {
    on_refused(os::describe_errno(errno));
    return;
  }
  clients_.push_back(*client);
  newcomers_.push_back(*client);
  ++client_count_;
  last_accepted_ = context_.loop.round_start();
  if (channel) {
    client->start(std::move(channel));
  } else {
    on_admitted(*client, rights_);
  }
}

void listener_t::on_admitted(connection_t& connection, const net::peer_traits_t& traits) noexcept {
  address_t remote;
  getpeername(connection.fd(), remote.get(), &remote.size);
  const os::message_t address = describe(remote);
  net::peer_traits_t located = traits;
  located.address = address.text();
  const result_t<net::peer_ref_t> peer = mount_client(located);
  if (!peer) {
    connection.refuse(status_name(peer.error()));
    return;
  }
  connection.attach(**peer);
  os::message_t who;
  if (!traits.subject.empty()) {
    who.format(" as %.*s", static_cast<int>(traits.subject.size()), traits.subject.data());
  }
  context_.log(level_t::info, "%s connected to %s%s", (*peer)->mount->text(), url.text.data(),
               who.text());
}

void listener_t::on_exhausted() noexcept {
  constexpr int kShedAtOnce = 64;
  // What the last clients sent may still be unread, and the next can wait a little longer.
  constexpr std::int64_t kTimeToSpeak = 50 * os::kMillisecond;
  if (context_.loop.round_start() - last_accepted_ < kTimeToSpeak) return;
  for (int shed = 0; shed < kShedAtOnce && shed_newcomer(); ++shed) {
  }
}

bool listener_t::shed_newcomer() noexcept {
  while (connection_t* oldest = newcomers_.pop_front()) {
    if (oldest->is_known()) continue;
    oldest->close("it had sent nothing, and the listener was full");
    return true;
  }
  return false;
}

void listener_t::on_closed(connection_t& connection, const char* cause) noexcept {
  clients_.remove(connection);
  newcomers_.remove(connection);
  --client_count_;
  if (connection.peer()) {
    context_.log(level_t::info, "%s left: %s", connection.peer()->mount->text(), cause);
  }
}

void listener_t::on_refused(const char* cause) noexcept {
  context_.router.note_refusal(*mount, cause);
  context_.log(level_t::warning, "%s refused a client: %s", url.text.data(), cause);
}

}  // namespace tr::links
