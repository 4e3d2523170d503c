#pragma once

#include <cstdint>
#include <ctime>

namespace tr::os {

inline constexpr std::int64_t kMicrosecond = 1000;
inline constexpr std::int64_t kMillisecond = 1000 * kMicrosecond;
inline constexpr std::int64_t kSecond = 1000 * kMillisecond;
inline constexpr std::int64_t kNever = INT64_MAX;

/// Nanoseconds on a clock that never steps.
inline std::int64_t now() noexcept {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (time.tv_sec * kSecond) + time.tv_nsec;
}

/// Nanoseconds since the Unix epoch.
inline std::uint64_t unix_time() noexcept {
  timespec time{};
  clock_gettime(CLOCK_REALTIME, &time);
  return static_cast<std::uint64_t>((time.tv_sec * kSecond) + time.tv_nsec);
}

/// When a timeout that starts now ends. A negative one never does, and 0 already has.
inline std::int64_t deadline_after(std::int64_t timeout) noexcept {
  if (timeout == 0) return 0;
  return timeout < 0 || timeout > kNever / 2 ? kNever : now() + timeout;
}

/// It stops at 68 years, which is all that a 32-bit time_t holds.
inline timespec to_timespec(std::int64_t time) noexcept {
  return {.tv_sec = static_cast<time_t>(time / kSecond < INT32_MAX ? time / kSecond : INT32_MAX),
          .tv_nsec = static_cast<long>(time % kSecond)};
}

}  // namespace tr::os
