#pragma once

#include <tracer/graph/reclaim.hpp>
#include <tracer/mem/guard.hpp>

namespace tr::net {

/// A guard that a thread which takes it again and again, as a publisher in a burst does, comes to
/// take with plain stores. Any other thread ends that favour, and pays for the barrier.
class favouring_guard_t {
 public:
  void lock() noexcept {
    seat_t* seat = favoured_.load(std::memory_order_acquire);
    if (seat && seat->thread == &graph::reclaimer_t::self()) {
      seat->is_inside.store(true, std::memory_order_relaxed);
      std::atomic_signal_fence(std::memory_order_seq_cst);
      if (favoured_.load(std::memory_order_acquire) == seat) [[likely]] {
        held_from_ = seat;
        return;
      }
      seat->is_inside.store(false, std::memory_order_release);
    }
    lock_slowly();
  }

  void unlock() noexcept {
    if (seat_t* seat = std::exchange(held_from_, nullptr)) {
      seat->is_inside.store(false, std::memory_order_release);
    } else {
      guard_.unlock();
    }
  }

 private:
  // A thread that has lost the favour may not know yet, so its seat is never another's.
  struct seat_t {
    const void* thread = nullptr;
    std::atomic<bool> is_inside{false};
  };

  void lock_slowly() noexcept;
  void count_turn() noexcept;

  std::atomic<seat_t*> favoured_{nullptr};
  seat_t* held_from_ = nullptr;
  std::array<seat_t, 4> seats_;

  mem::guard_t guard_;
  const void* last_thread_ = nullptr;
  unsigned turns_in_a_row_ = 0;
  unsigned waiting_ = 0;
};

/// For what a publisher takes with each value. Only against threads is there anything to save.
using busy_guard_t = std::conditional_t<config_t::kIsSmall, mem::guard_t, favouring_guard_t>;

}  // namespace tr::net
