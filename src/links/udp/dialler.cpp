#include "links/udp/dialler.hpp"

#include "links/place.hpp"

namespace tr::links::udp {
namespace {

constexpr std::int64_t kFirstPause = 10 * os::kMillisecond;
constexpr std::int64_t kLongestPause = os::kSecond;
constexpr std::int64_t kFirstRepeat = 50 * os::kMillisecond;

}  // namespace

dialler_t::dialler_t(context_t& context, bool is_group, const group_options_t& options) noexcept
    : context_(context), is_group_(is_group), options_(options) {
  fault_.format("no answer yet");
}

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

os::message_t dialler_t::last_fault() noexcept {
  const std::lock_guard lock(fault_mutex_);
  return fault_;
}

void dialler_t::describe_peer(net::peer_traits_t& traits) const noexcept {
  traits.max_frame = kMaxDatagram;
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
  } else if (lookup_) {
    await_lookup();
  } else if (next_address_ < addresses_.all().size()) {
    try_next_address();
  } else {
    look_up();
  }
}

void dialler_t::look_up() noexcept {
  addresses_ = {};
  next_address_ = 0;
  began_ = context_.loop.round_start();
  const status_t status = locate_host(url, false, addresses_);
  if (status == status_t::would_block) lookup_ = lookup_t::start(locate_host, url);
  if (lookup_) {
    await_lookup();
  } else if (failed(status)) {
    back_off(status == status_t::would_block ? "cannot start a name lookup" : os::last_error());
  } else {
    try_next_address();
  }
}

void dialler_t::await_lookup() noexcept {
  if (!lookup_->is_done()) {
    wake_in(std::clamp((context_.loop.round_start() - began_) / 4, os::kMillisecond / 4,
                       kLongestPause / 10));
    return;
  }
  const mem::ref_t<lookup_t> done = std::move(lookup_);
  addresses_ = done->addresses;
  if (failed(done->status)) {
    back_off(done->fault.text());
  } else {
    try_next_address();
  }
}

void dialler_t::try_next_address() noexcept {
  const address_t& address = addresses_.all()[next_address_++];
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

// The addresses share the time, so that a dead one does not hide a live one.
void dialler_t::say_hello() noexcept {
  const std::int64_t waited = context_.loop.round_start() - began_;
  if (waited > context_.handshake_timeout / static_cast<std::int64_t>(addresses_.all().size())) {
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
  began_ = context_.loop.round_start();
  wake_in(kTick);
  session.attach(*mount);
  context_.log(was_lost_ ? level_t::warning : level_t::info, "%s %s",
               was_lost_ ? "reconnected to" : "connected to", url.text.data());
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
  was_lost_ = true;
  if (context_.loop.round_start() - began_ > kLongestPause) pause_ = 0;
  context_.log(level_t::warning, "lost %s: %s; redialling", url.text.data(), cause);
  back_off(cause);
}

void dialler_t::on_attempt_failed(const char* cause) noexcept {
  socket_.close();
  if (next_address_ < addresses_.all().size()) {
    wake_in(0);
  } else {
    back_off(cause);
  }
}

void dialler_t::back_off(const char* cause) noexcept {
  {
    const std::lock_guard lock(fault_mutex_);
    fault_.format("%s", cause);
  }
  if (pause_ == 0 && !was_lost_) {
    context_.log(level_t::info, "cannot reach %s yet: %s", url.text.data(), cause);
  }
  addresses_ = {};
  pause_ = std::clamp(pause_ * 3 / 2, kFirstPause, kLongestPause);
  wake_in(pause_);
  context_.router.link_down(*mount);
}

}  // namespace tr::links::udp
