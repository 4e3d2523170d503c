#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <climits>

#include "os/clock.hpp"

namespace tr::os {

inline constexpr std::uint32_t kAllChannels = FUTEX_BITSET_MATCH_ANY;

/// Sleeps while `word` holds `expected`, until a wake on one of `channels`. May return early.
inline void futex_wait(std::atomic<std::uint32_t>& word, std::uint32_t expected,
                       std::int64_t deadline = kNever,
                       std::uint32_t channels = kAllChannels) noexcept {
  // This call takes two longs, even where time_t is wider.
  const timespec time = to_timespec(deadline);
  const struct {
    long seconds, nanoseconds;
  } until{static_cast<long>(time.tv_sec), time.tv_nsec};
  syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, expected,
          deadline == kNever ? nullptr : &until, nullptr, channels);
}

inline void futex_wake(std::atomic<std::uint32_t>& word, int count = INT_MAX,
                       std::uint32_t channels = kAllChannels) noexcept {
  syscall(SYS_futex, &word, FUTEX_WAKE_BITSET_PRIVATE, count, nullptr, nullptr, channels);
}

}  // namespace tr::os
