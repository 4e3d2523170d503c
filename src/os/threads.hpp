#pragma once

#include <pthread.h>

#include <optional>

namespace tr::os {

/// Has `Fn` run when this thread ends. False if the system refuses.
template <void (*Fn)()>
bool at_thread_exit() noexcept {
  static const std::optional<pthread_key_t> key = []() -> std::optional<pthread_key_t> {
    pthread_key_t created{};
    if (pthread_key_create(&created, [](void*) { Fn(); }) != 0) return std::nullopt;
    return created;
  }();
  return key && pthread_setspecific(*key, &key) == 0;
}

/// Starts a thread that takes no signals, since those are the application's. Returns an errno.
int start_thread(pthread_t& thread, const char* name, void* (*run)(void*), void* ctx) noexcept;

/// Asks the scheduler for short turns, so that this thread runs soon after it wakes on a busy core.
void prefer_short_turns() noexcept;

bool can_fence_all_threads() noexcept;
/// A full barrier on every running thread of the process, or on this one where that is refused.
void fence_all_threads() noexcept;
void fence() noexcept;

/// Gives way to a thread that this one is waiting for.
void pause() noexcept;

/// One turn of a spin.
inline void relax() noexcept {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

}  // namespace tr::os
