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
#define TRACER_GUARD critical_guard_t
#endif
#ifndef TRACER_SPIN_WAIT_SAFE
#define TRACER_SPIN_WAIT_SAFE false
#endif
// The Meson option `parts` sets these.
#ifndef TRACER_EXTENSIONS
#define TRACER_EXTENSIONS true
#endif
#ifndef TRACER_VERTEX_EXTRAS
#define TRACER_VERTEX_EXTRAS false
#endif
#ifndef TRACER_ROUTING
#define TRACER_ROUTING false
#endif
#ifndef TRACER_REPORTS
#define TRACER_REPORTS false
#endif

namespace tr {

/// The core's traits on one core, with one thread and its interrupts.
struct config_t {
  using critical_guard_t = mem::critical_guard_t<bare::interrupts_t>;
  using no_guard_t = mem::no_guard_t;

  using guard_t = TRACER_GUARD;
  using reclaim_t = graph::TRACER_RECLAIM;
  using slot_t = graph::TRACER_SLOT;
  using size_classes_t = mem::stepped_size_classes_t<256>;

  static constexpr bool kSpinWaitSafe = TRACER_SPIN_WAIT_SAFE;
  /// Credit, loss counts, leases and the rest of what Tracer adds to protocol v1.
  static constexpr bool kHasExtensions = TRACER_EXTENSIONS;
  /// Policies, histories, handlers, fields, ACLs, branch writes, retiring, and peers' awaits and
  /// creations.
  static constexpr bool kHasVertexExtras = TRACER_VERTEX_EXTRAS;
  /// Other nodes in this one's tree: requests to them, forwarding, route handles and lossy links.
  static constexpr bool kRoutes = TRACER_ROUTING;
  /// The counters and causes that `:report` gives.
  static constexpr bool kReports = TRACER_REPORTS;
  static constexpr bool kHasDomain = false;
  static constexpr bool kIsSmall = true;
  /// A key is built on the stack, perhaps an interrupt's.
  static constexpr std::size_t kMaxKeyBytes = 128;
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
