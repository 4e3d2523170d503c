#pragma once

#include <cstdint>

namespace tr::bare {

/// The core's interrupts, for `critical_guard_t`. A port to another architecture adds its own.
struct interrupts_t {
  using state_t = std::uint32_t;

#ifdef __riscv
  // MIE in mstatus. Zicsr is named here, since a -march that named it would match no libgcc.
  [[gnu::always_inline]] static state_t mask() noexcept {
    state_t before = 0;
    asm volatile(".option push\n.option arch, +zicsr\ncsrrci %0, mstatus, 8\n.option pop"
                 : "=r"(before)
                 :
                 : "memory");
    return before & 8;
  }
  [[gnu::always_inline]] static void restore(state_t before) noexcept {
    asm volatile(".option push\n.option arch, +zicsr\ncsrs mstatus, %0\n.option pop"
                 :
                 : "r"(before)
                 : "memory");
  }
#else
  [[gnu::always_inline]] static state_t mask() noexcept {
    state_t before = 0;
    asm volatile("mrs %0, primask\n\tcpsid i" : "=r"(before) : : "memory");
    return before;
  }
  [[gnu::always_inline]] static void restore(state_t before) noexcept {
    asm volatile("msr primask, %0" : : "r"(before) : "memory");
  }
#endif
};

}  // namespace tr::bare
