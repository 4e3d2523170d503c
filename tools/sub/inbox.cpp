#include "sub/inbox.hpp"

#include <algorithm>

#include "common/stop.hpp"

namespace tr::tools::sub {

inbox_t::inbox_t(const node_t& node, const options_t& options) : node_(node) {
  tracer_sub_options_t settings = TRACER_SUB_OPTIONS_INIT;
  settings.flags =
      (options.current ? TRACER_SUB_CURRENT : 0) | (options.latest ? TRACER_SUB_LATEST : 0);
  settings.on_state = on_state;
  for (const std::string& path : options.paths) {
    subscription_t& subscription = subscriptions_.emplace_back(path);
    const tracer_status_t status =
        tracer_subscribe(node.get(), node.mounted(path).c_str(), &settings, nullptr, &subscription,
                         &subscription.handle);
    if (status == TRACER_CLOSED) {
      subscriptions_.pop_back();
      return;
    }
    node.check(status);
    if (options.paths.size() == 1) return;
    fds_.push_back({tracer_sub_fd(subscription.handle), POLLIN, 0});
    node.check(fds_.back().fd);
  }
}

void inbox_t::on_state(void* subscription, tracer_status_t state) {
  auto& self = *static_cast<subscription_t*>(subscription);
  if (state == TRACER_OK) {
    self.live = true;
  } else if (state == TRACER_LAGGED) {
    self.lagged = true;
  } else if (state != TRACER_LINK_DOWN && state != TRACER_CLOSED) {
    self.refusal = state;
    request_stop(stop_t::finished);
  }
}

bool inbox_t::wait_live() {
  // Subscribing has already waited for the answer, unless the peer is far away or stopped.
  constexpr duration_t kStep = std::chrono::milliseconds(10);
  const auto is_live = [](const subscription_t& subscription) { return subscription.live.load(); };
  while (node_.is_remote() && !std::ranges::all_of(subscriptions_, is_live)) {
    if (!wait_for({}, now() + kStep)) return false;
  }
  return stop_reason() == stop_t::none;
}

std::span<const tracer_sample_t> inbox_t::take(std::size_t most, instant_t deadline) {
  release();
  most = std::min(most, kBatch);
  if (subscriptions_.size() == 1) {
    drained_ = take_from(subscriptions_.front(), most, timeout_until(deadline)) == TRACER_CLOSED;
  } else {
    take_in_turn(most);
    if (taken_ == 0 && !drained_ && deadline > now()) {
      wait_for(fds_, deadline);
      take_in_turn(most);
    }
  }
  return {samples_.data(), taken_};
}

void inbox_t::take_in_turn(std::size_t most) {
  std::size_t closed = 0;
  for (std::size_t tried = 0; tried < subscriptions_.size() && taken_ == 0; ++tried) {
    turn_ = (turn_ + 1) % subscriptions_.size();
    if (take_from(subscriptions_[turn_], most, 0) == TRACER_CLOSED) ++closed;
  }
  drained_ = closed == subscriptions_.size();
}

tracer_status_t inbox_t::take_from(subscription_t& subscription, std::size_t most,
                                   std::int64_t timeout) {
  const tracer_status_t status =
      tracer_take(subscription.handle, samples_.data(), most, &taken_, timeout);
  if (status < 0) taken_ = 0;
  if (status != TRACER_TIMEOUT && status != TRACER_CLOSED) node_.check(status);
  return status;
}

void inbox_t::release() noexcept {
  tracer_samples_release(samples_.data(), taken_);
  taken_ = 0;
}

bool inbox_t::lost_at_end() const noexcept {
  return std::ranges::any_of(subscriptions_, [](const auto& each) { return each.lagged.load(); });
}

void inbox_t::check_accepted() const {
  for (const subscription_t& subscription : subscriptions_) {
    const tracer_status_t refusal = subscription.refusal;
    if (refusal == TRACER_OK) continue;
    throw failure_t(exit_t::failure,
                    fmt::format("the subscription to {} was refused: {}{}", subscription.path,
                                tracer_status_name(refusal),
                                refusal == TRACER_DENIED ? "; that node must allow reading" : ""));
  }
}

}  // namespace tr::tools::sub
