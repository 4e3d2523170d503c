#pragma once

#include <pthread.h>

namespace tr::os {

/// What `Init` returned the one time that it ran. Unlike a static's initialiser, it survives a fork
/// and needs no C++ runtime, which takes a millisecond to load.
template <bool (*Init)()>
bool once() noexcept {
  static constinit pthread_once_t flag = PTHREAD_ONCE_INIT;
  static constinit bool result = false;
  pthread_once(&flag, [] { result = Init(); });
  return result;
}

template <void (*Fn)()>
struct exit_key_t {
  static bool create() noexcept {
    return pthread_key_create(&key, [](void*) { Fn(); }) == 0;
  }
  static inline constinit pthread_key_t key{};
};

/// Has `Fn` run when this thread ends. False if the system refuses.
template <void (*Fn)()>
bool at_thread_exit() noexcept {
  using key_t = exit_key_t<Fn>;
  return once<key_t::create>() && pthread_setspecific(key_t::key, &key_t::key) == 0;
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
