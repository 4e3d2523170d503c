#include "os/mutex.hpp"

#include "os/futex.hpp"
#include "os/threads.hpp"

namespace tr::os {

void mutex_t::contend() noexcept {
  constexpr int kSpins = 100;
  for (int spin = 0; spin < kSpins; ++spin) {
    relax();
    if (word_.load(std::memory_order_relaxed) == kFree && try_lock()) return;
  }
  while (word_.exchange(kContended, std::memory_order_acquire) != kFree) {
    futex_wait(word_, kContended);
  }
}

void mutex_t::wake() noexcept { futex_wake(word_, 1); }

}  // namespace tr::os
