#pragma once

#include <cstdint>

namespace tr::bare {

/// A Cortex-M core's interrupts, for `critical_guard_t`.
struct primask_t {
  using state_t = std::uint32_t;

  static state_t mask() noexcept {
    state_t before = 0;
    asm volatile("mrs %0, primask\n\tcpsid i" : "=r"(before) : : "memory");
    return before;
  }
  static void restore(state_t before) noexcept {
    asm volatile("msr primask, %0" : : "r"(before) : "memory");
  }
};

}  // namespace tr::bare
