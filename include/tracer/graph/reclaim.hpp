#pragma once

#include <tracer/graph/reclaim_local.hpp>
#include <tracer/graph/reclaim_qsbr.hpp>

namespace tr::graph {

/// When something that a delivery may still be using can go.
template <class Policy>
concept reclaim_policy =
    requires(retirable_t& object, const void* edge, const typename Policy::section_t& section) {
      // Whether edges may change while another thread delivers, and from inside a callback.
      { Policy::kCoversAllThreads } -> std::convertible_to<bool>;
      { Policy::kIsReentrant } -> std::convertible_to<bool>;
      // Where a section names the edge that it is about to call.
      { section.running() } noexcept -> std::same_as<std::atomic<const void*>&>;
      // Reclaims `object` after every section now open. Call it inside one.
      { Policy::retire(object) } noexcept;
      // Reclaims `object` on this thread when its outermost section ends. Call it inside one.
      { Policy::defer(object) } noexcept;
      // Makes every thread see the edges closed so far, and this one see which they are calling.
      { Policy::synchronize() } noexcept;
      // Whether any thread is calling `edge`, which was closed before a `synchronize`.
      { Policy::is_running(edge) } noexcept -> std::same_as<bool>;
      // Whether this thread is inside a section.
      { Policy::in_callback() } noexcept -> std::same_as<bool>;
    };

using reclaimer_t = config_t::reclaim_t;
static_assert(reclaim_policy<reclaimer_t>);

/// While one is open, no edge that this thread can reach is reclaimed. Sections nest. Ending the
/// outermost may run release hooks, so open it before taking any lock.
using section_t = reclaimer_t::section_t;

}  // namespace tr::graph
