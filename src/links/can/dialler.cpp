#include "links/can/dialler.hpp"

#include <tracer/net/fwd_builder.hpp>

namespace tr::links::can {
namespace {

constexpr std::int64_t kFirstRepeat = 50 * os::kMillisecond;

}  // namespace

void dialler_t::close() noexcept {
  is_closing_ = true;
  if (session_) session_->hang_up("it was closed here");
  station_.release(peer_);
  if (!mount) {
    on_round_end();
    return;
  }
  context_.loop.cancel(*this);
  context_.loop.at_round_end(*this);
}

void dialler_t::wake_in(std::int64_t time) noexcept {
  context_.loop.cancel(*this);
  context_.loop.schedule(*this, context_.loop.round_start() + time);
}

void dialler_t::on_timer() noexcept {
  if (!station_.start()) {
    back_off(station_.fault());
    return;
  }
  if (!session_) {
    began_ = context_.loop.round_start();
    session_ = station_.open_session(peer_, *this, *mount);
  }
  if (!session_) {
    back_off(net::kOutOfMemory);
    return;
  }
  // A Tracer node has answered the first greeting by the time that the others have a probe.
  const std::int64_t waited = context_.loop.round_start() - began_;
  session_->call(waited != 0);
  if (waited > kGreetEvery) {
    os::message_t cause;
    cause.format("node %d does not answer", peer_);
    back_off(cause.text());
  }
  wake_in(std::clamp(waited / 2, kFirstRepeat, kGreetEvery));
}

void dialler_t::on_answered(session_t& session) noexcept {
  context_.loop.cancel(*this);
  session.attach();
  redial_.on_connected();
}

void dialler_t::on_closed(session_t& session, const char* cause) noexcept {
  session_ = nullptr;
  if (is_closing_) return;
  if (session.is_attached()) redial_.on_lost(cause);
  back_off(cause);
}

void dialler_t::back_off(const char* cause) noexcept {
  wake_in(redial_.back_off(cause));
  context_.router.link_down(*mount);
}

}  // namespace tr::links::can
