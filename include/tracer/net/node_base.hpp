#pragma once

#include <tracer/net/router.hpp>

namespace tr::net {

/// What a node is on every target: a graph and its router. Every handle holds a reference, so
/// closing ends its work but not its memory, which `reclaim` gives back.
class node_base_t : protected graph::retirable_t {
 public:
  enum class state_t : std::uint8_t {
    open,
    shut_down,
    closed,
    inherited,  ///< by a forked child, which must leave it alone
  };

  [[nodiscard]] mem::block_source_t& source() const noexcept { return graph_.source(); }
  [[nodiscard]] graph::graph_t& graph() noexcept { return graph_; }
  [[nodiscard]] router_t& router() noexcept { return router_; }
  [[nodiscard]] const limits_t& limits() const noexcept { return router_.limits(); }

  [[nodiscard]] state_t state() const noexcept { return state_.load(); }
  [[nodiscard]] bool is_open() const noexcept { return state() == state_t::open; }

  void retain() noexcept { refs_.add(); }
  // A publish may still be walking the graph, if one of its callbacks dropped the last handle.
  [[gnu::noinline]] void release() noexcept {
    if (state() == state_t::inherited || !refs_.drop()) return;
    const graph::section_t section;
    graph::reclaimer_t::retire(*this);
  }

 protected:
  node_base_t(mem::block_source_t& source, graph::graph_hooks_t hooks, const limits_t& limits,
              hook_t<instant_t> schedule) noexcept
      : graph_(source, hooks),
        router_(graph_, limits,
                {.schedule = schedule,
                 .retain = bind_hook<&node_base_t::retain>(this),
                 .release = bind_hook<&node_base_t::release>(this)}) {}
  ~node_base_t() = default;

  /// Runs the release hooks, once the router has stopped. Not from inside a callback.
  void end_subscriptions() noexcept {
    graph_.drop_handlers();
    graph::reclaimer_t::synchronize();
    while (const mem::ref_t<subscription_t> subscription = router_.take_subscription()) {
      while (graph::reclaimer_t::is_running(static_cast<graph::edge_t*>(subscription.get()))) {
        config_t::pause();
      }
      subscription->on_ended();
    }
  }

  mem::atomic_t<state_t> state_{state_t::open};
  graph::graph_t graph_;
  router_t router_;

 private:
  mem::ref_count_t<> refs_;
};

}  // namespace tr::net
