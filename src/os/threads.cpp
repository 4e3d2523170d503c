#include "os/threads.hpp"

#include <linux/membarrier.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdint>
#include <ctime>
#include <initializer_list>

namespace tr::os {

int start_thread(pthread_t& thread, const char* name, void* (*run)(void*), void* ctx) noexcept {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  // A fault whose signal is blocked kills the process, past the application's handler.
  for (const int fault : {SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP}) sigdelset(&all, fault);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const int error = pthread_create(&thread, nullptr, run, ctx);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (error == 0) pthread_setname_np(thread, name);
  return error;
}

void prefer_short_turns() noexcept {
  constexpr std::uint64_t kTurnNs = 100'000;
  // glibc has no declaration of the kernel's sched_attr before 2.41.
  struct {
    std::uint32_t size, policy;
    std::uint64_t flags;
    std::int32_t nice;
    std::uint32_t priority;
    std::uint64_t runtime, deadline, period;
  } attributes{};
  if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0) return;
  if (attributes.policy != SCHED_OTHER) return;
  attributes.runtime = kTurnNs;
  syscall(SYS_sched_setattr, 0, &attributes, 0);
}

namespace {

bool register_barrier() noexcept {
  return syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;
}

}  // namespace

bool can_fence_all_threads() noexcept { return once<register_barrier>(); }

void fence_all_threads() noexcept {
  fence();
  if (can_fence_all_threads()) syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0);
}

void fence() noexcept { std::atomic_thread_fence(std::memory_order_seq_cst); }

void pause() noexcept {
  // A sleep, not a yield: a real-time thread would yield only to itself.
  const timespec nap{.tv_sec = 0, .tv_nsec = 20'000};
  nanosleep(&nap, nullptr);
}

}  // namespace tr::os
