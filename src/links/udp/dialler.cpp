#include "links/udp/dialler.hpp"

#include "links/place.hpp"

namespace tr::links::udp {
namespace {

constexpr std::int64_t kFirstRepeat = 50 * os::kMillisecond;

}  // namespace

dialler_t::dialler_t(context_t& context, bool is_group, const group_options_t& options) noexcept
    : context_(context),
      is_group_(is_group),
      options_(options),
      search_(locate_host),
      redial_(context, *this) {}

void dialler_t::start() noexcept { context_.loop.schedule(*this, 0); }

void dialler_t::close() noexcept {
  if (!mount) {
    on_round_end();
    return;
  }
  closing_ = true;
  if (session_) session_->close("it was closed here");
  context_.loop.cancel(*this);
  context_.loop.at_round_end(*this);
}

void dialler_t::on_round_end() noexcept { mem::destroy(context_.router.source(), this); }

void dialler_t::describe_peer(net::peer_traits_t& traits) const noexcept {
  traits.max_frame = kMaxFrame;
  traits.lossy = true;
  traits.group = is_group_;
}

void dialler_t::wake_in(std::int64_t time) noexcept {
  context_.loop.cancel(*this);
  context_.loop.schedule(*this, context_.loop.round_start() + time);
}

void dialler_t::on_timer() noexcept {
  if (session_ && session_->peer()) {
    wake_in(kTick);
    session_->tick();
  } else if (session_) {
    say_hello();
  } else if (search_.has_next()) {
    try_next_address();
  } else {
    look_up();
  }
}

void dialler_t::look_up() noexcept {
  const address_search_t::step_t step = search_.step(url, context_.loop.round_start());
  if (step.wait != 0) {
    wake_in(step.wait);
  } else if (step.fault) {
    back_off(step.fault);
  } else {
    try_next_address();
  }
}

void dialler_t::try_next_address() noexcept {
  const address_t& address = search_.next();
  if (is_group(address) != is_group_) {
    on_attempt_failed("the name is a group's: write its address instead");
    return;
  }
  const int error = socket_.connect(address, options_);
  if (error == 0 && socket_.watch(context_.loop, context_.scratch, *this)) {
    const auto role = is_group_ ? session_t::role_t::group_sender : session_t::role_t::dialler;
    session_ = session_t::open(context_, *this, {.fd = socket_.fd()}, role, superseded_);
  }
  if (!session_) {
    on_attempt_failed(os::describe_errno(error != 0 ? error : errno));
    return;
  }
  began_ = context_.loop.round_start();
  say_hello();
  if (is_group_ && session_) on_verified(*session_);
}

void dialler_t::say_hello() noexcept {
  const std::int64_t waited = context_.loop.round_start() - began_;
  if (waited > search_.share_of(context_.handshake_timeout)) {
    session_->close("it does not answer");
    return;
  }
  wake_in(std::clamp(waited / 2, kFirstRepeat, kTick));
  session_->probe();
}

void dialler_t::on_datagrams(const route_t& /*route*/, bundle_t bundle) noexcept {
  session_->receive(bundle);
}

void dialler_t::on_error(int error) noexcept { session_->close(os::describe_errno(error)); }

void dialler_t::on_failing() noexcept { socket_.drain(); }

void dialler_t::on_verified(session_t& session) noexcept {
  wake_in(kTick);
  session.attach(*mount);
  redial_.on_connected();
}

void dialler_t::on_closed(session_t& session, const char* cause) noexcept {
  session_ = nullptr;
  superseded_ = session.superseded();
  socket_.close();
  if (closing_) return;
  if (!session.peer()) {
    on_attempt_failed(cause);
    return;
  }
  redial_.on_lost(cause);
  back_off(cause);
}

void dialler_t::on_attempt_failed(const char* cause) noexcept {
  socket_.close();
  if (search_.has_next()) {
    wake_in(0);
  } else {
    back_off(cause);
  }
}

void dialler_t::back_off(const char* cause) noexcept {
  search_.forget();
  wake_in(redial_.back_off(cause));
  context_.router.link_down(*mount);
}

}  // namespace tr::links::udp
