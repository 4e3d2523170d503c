#pragma once

#include <atomic>
#include <cstdint>

namespace tr::os {

/// A one-word lock whose contender spins for about as long as a wake-up costs, then sleeps.
class mutex_t {
 public:
  static constexpr bool kMaySpin = false;  // only for a bounded time
  static constexpr bool kExcludesThreads = true;
  static constexpr bool kExcludesInterrupts = false;

  [[nodiscard]] bool try_lock() noexcept {
    std::uint32_t expected = kFree;
    return word_.compare_exchange_strong(expected, kHeld, std::memory_order_acquire);
  }
  void lock() noexcept {
    if (!try_lock()) contend();
  }
  void unlock() noexcept {
    if (word_.exchange(kFree, std::memory_order_release) == kContended) wake();
  }

 private:
  static constexpr std::uint32_t kFree = 0;
  static constexpr std::uint32_t kHeld = 1;
  static constexpr std::uint32_t kContended = 2;

  void contend() noexcept;
  void wake() noexcept;

  std::atomic<std::uint32_t> word_{kFree};
};

}  // namespace tr::os
