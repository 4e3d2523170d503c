#pragma once

#include <csignal>

namespace tr::os {

/// Signals as the interrupts of a program with one thread, for `critical_guard_t`.
struct signal_mask_t {
  using state_t = sigset_t;

  static state_t mask() noexcept {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    return before;
  }
  static void restore(const state_t& before) noexcept {
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }
};

}  // namespace tr::os
