#pragma once

#include <atomic>
#include <cstddef>
#include <tracer/mem/block_source.hpp>

namespace tr {

/// The core's traits on one core with one thread, where nothing is shared with an interrupt.
struct config_t {
  struct guard_t {
    void lock() noexcept {}
    void unlock() noexcept {}
  };

  static constexpr std::size_t kShareThresholdBytes = ~std::size_t{0};
  static constexpr std::size_t kQueueChunkBytes = 64;
  static constexpr std::size_t kTrackedDepth = 2;

  static mem::block_source_t* as_usual_source(mem::block_source_t& source) noexcept {
    return &source;
  }

  template <class T>
  static T& per_thread() noexcept {
    static constinit T instance;
    return instance;
  }

  template <void (*Fn)()>
  static bool at_thread_exit() noexcept {
    return true;
  }
  static bool can_fence_all_threads() noexcept { return true; }
  static void fence_all_threads() noexcept { fence(); }
  static void fence() noexcept { std::atomic_signal_fence(std::memory_order_seq_cst); }
  static void pause() noexcept {}
};

}  // namespace tr
