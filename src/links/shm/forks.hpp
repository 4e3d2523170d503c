#pragma once

#include <pthread.h>

#include <atomic>
#include <cstdint>

#include "os/threads.hpp"

namespace tr::links::shm {

/// A moment, to ask later whether the process has forked since. A child shares the bytes of the
/// values that it inherits, so they must never be reused, and are not the child's to give back.
class fork_mark_t {
 public:
  /// False if the system refuses.
  static bool install() noexcept { return os::once<register_handlers>(); }

  [[nodiscard]] bool has_child() const noexcept {
    return turns_ != turns.load() || turns_ % 2 != 0;
  }
  [[nodiscard]] bool is_inherited() const noexcept { return depth_ != depth.load(); }

 private:
  static void turn() noexcept { ++turns; }
  static void turn_in_child() noexcept {
    ++turns;
    ++depth;
  }
  static bool register_handlers() noexcept {
    return pthread_atfork(turn, turn, turn_in_child) == 0;
  }

  static inline constinit std::atomic<std::uint32_t> turns{0};  ///< odd during a fork
  static inline constinit std::atomic<std::uint32_t> depth{0};

  std::uint32_t turns_ = turns.load();
  std::uint32_t depth_ = depth.load();
};

}  // namespace tr::links::shm
