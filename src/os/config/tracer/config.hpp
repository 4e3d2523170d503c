#pragma once

#include <tracer/mem/guards.hpp>
#include <tracer/policies.hpp>

#include "os/block_cache.hpp"
#include "os/mutex.hpp"
#include "os/signal_mask.hpp"
#include "os/threads.hpp"

// The Meson options of the same names set these.
#ifndef TRACER_RECLAIM
#define TRACER_RECLAIM reclaim_qsbr_t
#endif
#ifndef TRACER_SLOT
#define TRACER_SLOT host_slot_t
#endif
#ifndef TRACER_GUARD
#define TRACER_GUARD mutex_guard_t
#endif
#ifndef TRACER_SPIN_WAIT_SAFE
#define TRACER_SPIN_WAIT_SAFE true
#endif

namespace tr::graph {
using host_slot_t = std::conditional_t<sizeof(void*) == 8, split_slot_t, guarded_slot_t>;
}  // namespace tr::graph

namespace tr {

/// The core's traits on Linux.
struct config_t {
  using mutex_guard_t = os::mutex_t;
  using critical_guard_t = mem::critical_guard_t<os::signal_mask_t>;
  using no_guard_t = mem::no_guard_t;

  using guard_t = TRACER_GUARD;
  using reclaim_t = graph::TRACER_RECLAIM;
  using slot_t = graph::TRACER_SLOT;
  using size_classes_t = os::block_cache_t::size_classes_t;

  static constexpr bool kSpinWaitSafe = TRACER_SPIN_WAIT_SAFE;
  /// The parts of the core that firmware may leave out.
  static constexpr bool kHasExtensions = true;
  static constexpr bool kHasVertexExtras = true;
  static constexpr bool kRoutes = true;
  static constexpr bool kReports = true;
  static constexpr bool kHasDomain = true;
  /// Whether the smaller of two ways is taken over the faster.
  static constexpr bool kIsSmall = false;
  static constexpr std::size_t kMaxKeyBytes = 1024;
  /// Whether the usual source keeps freed blocks per thread.
  static constexpr bool kCachesPerThread = true;
  static constexpr std::size_t kShareThresholdBytes = 4096;
  static constexpr std::size_t kQueueChunkBytes = 1008;
  /// Nested deliveries past this depth are tracked as "may be running anything".
  static constexpr std::size_t kTrackedDepth = 8;

  static os::block_cache_t* as_usual_source(mem::block_source_t& source) noexcept {
    return &source == &os::block_cache ? &os::block_cache : nullptr;
  }

  template <class T>
  static T& per_thread() noexcept {
    [[gnu::tls_model("initial-exec")]] static constinit thread_local T instance;
    return instance;
  }

  template <void (*Fn)()>
  static bool at_thread_exit() noexcept {
    return os::at_thread_exit<Fn>();
  }
  static bool can_fence_all_threads() noexcept { return os::can_fence_all_threads(); }
  static void fence_all_threads() noexcept { os::fence_all_threads(); }
  static void fence() noexcept { os::fence(); }
  static void pause() noexcept { os::pause(); }
};

}  // namespace tr
