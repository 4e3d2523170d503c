#pragma once

#include <algorithm>
#include <chrono>
#include <optional>

#include "common/stop.hpp"
#include "common/time.hpp"

namespace tr::tools::pub {

/// Waits for each value's turn. A wait is false when the tool is to stop instead.
class pacer_t {
 public:
  /// Turns come `period` apart, without drift, and without a burst to make up for a pause.
  bool wait_period(duration_t period) {
    constexpr duration_t kLateness = std::chrono::milliseconds(10);
    const instant_t turn = next_turn_ ? std::max(*next_turn_, now() - kLateness) : now();
    next_turn_ = turn + period;
    return wait_until(turn);
  }

  /// Turns come as far apart as the recorded times. A clock that was set back costs no wait.
  bool wait_recorded(wall_time_t time) {
    const duration_t gap = std::max(time - recorded_, duration_t::zero());
    next_turn_ = next_turn_ ? *next_turn_ + gap : now();
    recorded_ = time;
    return wait_until(*next_turn_);
  }

 private:
  static bool wait_until(instant_t turn) {
    return turn > now() ? wait_for({}, turn) : stop_reason() == stop_t::none;
  }

  std::optional<instant_t> next_turn_;
  wall_time_t recorded_;
};

}  // namespace tr::tools::pub
