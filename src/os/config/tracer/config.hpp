#pragma once

#include "os/block_cache.hpp"
#include "os/mutex.hpp"
#include "os/threads.hpp"

namespace tr {

/// The core's traits on Linux.
struct config_t {
  using guard_t = os::mutex_t;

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
