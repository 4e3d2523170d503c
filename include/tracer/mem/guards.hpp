#pragma once

#include <concepts>

// The guards that need no operating system. A target's `config_t` picks one, or its own.
namespace tr::mem {

/// A short critical section. `kMaySpin` says that a contender may wait without letting the holder
/// run, which is a hang where the holder has a lower priority on the same core.
template <class Guard>
concept guard_policy = requires(Guard guard) {
  { guard.lock() } noexcept;
  { guard.unlock() } noexcept;
  { Guard::kMaySpin } -> std::convertible_to<bool>;
  { Guard::kExcludesThreads } -> std::convertible_to<bool>;
  { Guard::kExcludesInterrupts } -> std::convertible_to<bool>;
};

/// The application's promise that one thread, and no interrupt, uses the library.
struct no_guard_t {
  static constexpr bool kMaySpin = false;
  static constexpr bool kExcludesThreads = false;
  static constexpr bool kExcludesInterrupts = false;

  void lock() noexcept {}
  void unlock() noexcept {}
};

/// Masks interrupts on the one core, until the last guard is unlocked. It takes no space.
template <class Interrupts>
class critical_guard_t {
 public:
  static constexpr bool kMaySpin = false;
  static constexpr bool kExcludesThreads = false;
  static constexpr bool kExcludesInterrupts = true;

  void lock() noexcept {
    const typename Interrupts::state_t before = Interrupts::mask();
    if (held_++ == 0) outside_ = before;
  }
  void unlock() noexcept {
    if (--held_ == 0) Interrupts::restore(outside_);
  }

 private:
  static inline constinit unsigned held_ = 0;
  static inline constinit typename Interrupts::state_t outside_{};
};

}  // namespace tr::mem
