#include "links/stream/connection.hpp"

#include <sys/epoll.h>
#include <sys/socket.h>

#include "links/stream/socket.hpp"

// A connection's life.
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
  if (connection && connection->events_.start()) return connection;
  mem::destroy(source, connection);
  return nullptr;
}

void connection_t::attach(net::peer_t& peer) noexcept {
  peer_ = net::peer_ref_t::retain(&peer);
  context_.router.link_up(peer, *this);
}

void connection_t::start(disposed_t<channel_t> channel) noexcept {
  channel_ = std::move(channel);
  context_.loop.schedule(*this, context_.loop.round_start() + context_.handshake_timeout);
  channel_->start(*this);
}

void connection_t::admit(const net::peer_traits_t& traits) noexcept {
  is_identified_ = !traits.subject.empty();
  owner_.on_admitted(*this, traits);
}

void connection_t::finish(const char* cause) noexcept {
  if (has_ended()) return;
  if (peer_ || !channel_ || !owner_.waits_for_last_words()) {
    close(cause);
    return;
  }
  // Closing with input unread would reset the connection, and the peer might lose the answer.
  const mem::guard_scope_t lock(favouring_guard());
  finish_cause_ = cause;
  channel_->say_goodbye();
  write_out();
}

void connection_t::refuse(const char* cause) noexcept {
  if (!has_ended() && !peer_) owner_.on_refused(cause);
  finish(cause);
}

void connection_t::on_handshake_timer() noexcept {
  // A long answer gets more time for as long as it is being read.
  const std::size_t unsent = channel_->unsent().size();
  if (abort_cause_) {
    close(abort_cause_);
  } else if (!finish_cause_) {
    channel_->on_deadline();
  } else if (unsent != 0 && unsent < std::exchange(unsent_then_, unsent)) {
    context_.loop.schedule(*this, context_.loop.round_start() + context_.handshake_timeout);
  } else {
    close(finish_cause_);
  }
}

void connection_t::close(const char* cause) noexcept {
  if (std::exchange(closed_, true)) return;
  {
    const mem::guard_scope_t lock(favouring_guard());
    write_out();
    arrived_at_end_ = arrived();
    if (channel_ && !finish_cause_ && queue_.empty()) {
      channel_->say_goodbye();
      write_out();
    }
    pace_ = pace_t::broken;
  }
  if (peer_) context_.router.link_down(*peer_);
  context_.loop.cancel(*this);
  events_.stop();
  context_.loop.stop_polling(*this);
  context_.loop.at_round_end(*this);
  owner_.on_closed(*this, finish_cause_ ? finish_cause_ : cause);
}

void connection_t::on_round_end() noexcept {
  if (closed_) {
    mem::destroy(context_.router.source(), this);
    return;
  }
  const mem::guard_scope_t lock(favouring_guard());
  const bool writes = std::exchange(writes_at_round_end_, false);
  if (std::exchange(wrote_tail_, false) && pace_ == pace_t::batching) schedule_tail();
  if (pace_ != pace_t::idle) return;
  if (writes) write_out();
  if (queued() == 0) drop_buffers();
}

void connection_t::on_ready(std::uint32_t events) noexcept {
  if (!closed_ && (events & ~EPOLLOUT) != 0) receive();
  if (closed_ || (events & EPOLLOUT) == 0) return;
  const mem::guard_scope_t lock(favouring_guard());
  write_out();
  if (peer_) peer_->pump();
}

}  // namespace tr::links
