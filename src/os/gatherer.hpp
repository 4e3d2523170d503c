#pragma once

#include <atomic>
#include <cstddef>

#include "os/handover.hpp"
#include "os/threads.hpp"

namespace tr::os {

/// Lets a fast stream from another thread gather in a queue between takes. Taking each value as it
/// comes would pull the queue away from its publisher's core every time. Only trying tells a stream
/// from a conversation, so it tries seldom, and goes on for as long as that pays.
class gatherer_t {
 public:
  /// Before a take that may wait, with no lock.
  void pause() const noexcept {
    if (!pauses_.load(std::memory_order_relaxed)) return;
    for (const std::int64_t end = now() + kPause; now() < end;) relax();
  }

  // Under the queue's lock.
  void note_offer() noexcept { giver_ = &handover_t::of_this_thread(); }
  void note_take(std::size_t found, std::size_t taken) noexcept {
    const bool has_caught_up = found == taken && giver_ != &handover_t::of_this_thread();
    if (pauses_.load(std::memory_order_relaxed)) {
      is_stream_ = found >= kWorthAPause;
    } else if (has_caught_up && ++catch_ups_ % kCatchUpsPerTry == 0) {
      is_stream_ = true;
    }
    pauses_.store(is_stream_ && has_caught_up, std::memory_order_relaxed);
  }

 private:
  static constexpr std::int64_t kPause = 12 * kMicrosecond;
  static constexpr std::size_t kWorthAPause = 16;
  static constexpr unsigned kCatchUpsPerTry = 1024;

  const void* giver_ = nullptr;
  unsigned catch_ups_ = 0;
  bool is_stream_ = false;
  std::atomic<bool> pauses_{false};
};

}  // namespace tr::os
