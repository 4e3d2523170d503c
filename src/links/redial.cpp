#include "links/redial.hpp"

namespace tr::links {

redial_t::redial_t(context_t& context, const endpoint_t& endpoint) noexcept
    : context_(context), endpoint_(endpoint) {
  fault_.format("no answer yet");
}

os::message_t redial_t::last_fault() noexcept {
  const std::lock_guard lock(fault_mutex_);
  return fault_;
}

void redial_t::on_connected() noexcept {
  connected_at_ = context_.loop.round_start();
  context_.log(was_lost_ ? level_t::warning : level_t::info, "%s %s",
               was_lost_ ? "reconnected to" : "connected to", endpoint_.url.text.data());
}

// A link that keeps breaking at once is redialled no faster than one that cannot be made.
void redial_t::on_lost(const char* cause, bool for_good) noexcept {
  was_lost_ = true;
  if (context_.loop.round_start() - connected_at_ > kLongestPause) pause_ = 0;
  context_.log(level_t::warning, "lost %s: %s%s", endpoint_.url.text.data(), cause,
               for_good ? "" : "; redialling");
}

void redial_t::on_refused(const char* cause) noexcept {
  if (!was_lost_ || std::string_view(cause) == last_fault().text()) return;
  context_.log(level_t::warning, "cannot reconnect to %s: %s", endpoint_.url.text.data(), cause);
}

std::int64_t redial_t::back_off(const char* cause) noexcept {
  {
    const std::lock_guard lock(fault_mutex_);
    fault_.format("%s", cause);
  }
  context_.router.note_fault(*endpoint_.mount, cause);
  if (pause_ == 0 && !was_lost_) {
    context_.log(level_t::info, "cannot reach %s yet: %s", endpoint_.url.text.data(), cause);
  }
  pause_ = std::clamp(pause_ * 3 / 2, kFirstPause, kLongestPause);
  return pause_;
}

}  // namespace tr::links
