#pragma once

#include <algorithm>

#include "os/clock.hpp"

namespace tr::os {

/// Decides how long a receiver polls before it sleeps. Waking a core costs far more than a frame,
/// so it spins while recent traffic says that the next frame is near, and backs off when spinning
/// fails, as it does on a shared core.
class spin_policy_t {
 public:
  enum class mode_t : std::uint8_t { adaptive, never, always };

  constexpr explicit spin_policy_t(mode_t mode) noexcept
      : until_(mode == mode_t::always ? kNever : 0), mode_(mode) {}

  /// When to stop polling.
  [[nodiscard]] std::int64_t until() const noexcept { return until_; }

  /// Frames came at `arrival` and were handled by `done`; `sent` is whether this node has sent
  /// anything since the ones before.
  void on_frames(std::int64_t arrival, std::int64_t done, bool sent) noexcept {
    if (mode_ != mode_t::adaptive) return;
    if (until_ != 0) note_outcome(arrival <= until_);
    const std::int64_t waited = arrival - idle_since_;
    idle_since_ = done;
    until_ = 0;
    // An answer may be worth a long wait. A one-way stream is only if it keeps this thread busy
    // anyway, or it would take a whole core.
    earned_ = std::min((earned_ * 3 / 4) + (done - arrival), kLongestEarned);
    if (waited >= std::max(earned_, sent ? kNearAnswer : kNearStream)) return;
    if (skips_ != 0) {
      --skips_;
      return;
    }
    until_ = done + std::max(earned_, std::min((2 * waited) + kMargin, kLongest));
  }

 private:
  static constexpr std::int64_t kNearAnswer = 150 * kMicrosecond;
  static constexpr std::int64_t kNearStream = 25 * kMicrosecond;
  static constexpr std::int64_t kMargin = 10 * kMicrosecond;
  static constexpr std::int64_t kLongest = 100 * kMicrosecond;
  static constexpr std::int64_t kLongestEarned = 300 * kMicrosecond;
  static constexpr unsigned kMostFailures = 8;

  void note_outcome(bool caught) noexcept {
    failures_ = caught ? 0 : std::min(failures_ + 1, kMostFailures);
    if (failures_ > 1) skips_ = 1U << failures_;
  }

  std::int64_t until_;
  std::int64_t idle_since_ = 0;
  std::int64_t earned_ = 0;  ///< about as long as its last four batches took
  unsigned failures_ = 0;
  unsigned skips_ = 0;
  mode_t mode_;
};

}  // namespace tr::os
