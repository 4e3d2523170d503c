#pragma once

#include <atomic>
#include <cstddef>
#include <tracer/interrupts.hpp>
#include <tracer/mem/block_source.hpp>
#include <tracer/mem/guards.hpp>
#include <tracer/mem/size_classes.hpp>
#include <tracer/policies.hpp>

// The Meson options of the same names set these.
#ifndef TRACER_RECLAIM
#define TRACER_RECLAIM reclaim_local_t
#endif
#ifndef TRACER_SLOT
#define TRACER_SLOT guarded_slot_t
#endif
#ifndef TRACER_GUARD
#define TRACER_GUARD no_guard_t
#endif
#ifndef TRACER_SPIN_WAIT_SAFE
#define TRACER_SPIN_WAIT_SAFE false
#endif

namespace tr {

/// The core's traits on one core with one thread. By default nothing is shared with an interrupt.
struct config_t {
  using critical_guard_t = mem::critical_guard_t<bare::primask_t>;
  using no_guard_t = mem::no_guard_t;

  using guard_t = TRACER_GUARD;
  using reclaim_t = graph::TRACER_RECLAIM;
  using slot_t = graph::TRACER_SLOT;
  using size_classes_t =
      mem::listed_size_classes_t<16, 32, 48, 64, 96, 128, 192, 256, 384, 512, 1024, 2048, 4096>;

  static constexpr bool kSpinWaitSafe = TRACER_SPIN_WAIT_SAFE;
  static constexpr bool kCachesPerThread = false;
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
