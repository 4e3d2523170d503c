#pragma once

#include <tracer/graph/edge.hpp>
#include <tracer/graph/recent.hpp>
#include <tracer/graph/store.hpp>

// The publish path: no lock, no lookup and no allocation.
namespace tr::graph {

/// Stores one value in many target vertices for one addition to its count, and releases the values
/// that it displaces with one subtraction while they are the same.
class target_run_t {
 public:
  void store(vertex_t& target, delivery_t& delivery) noexcept {
    if (&target == delivery.vertex) [[unlikely]] {
      return;
    }
    if (!target.is_plain()) [[unlikely]] {
      store_managed(target, delivery);
      return;
    }
    if (prepaid_ == 0) {
      delivery.value->retain(kPrepaidStores * slot_t::kRefs);
      prepaid_ = kPrepaidStores;
    }
    --prepaid_;
    const displaced_t old = target.slot.exchange(delivery.value);
    target.count_write();
    if (old.value != displaced_.value) std::exchange(displaced_, {old.value, 0}).release();
    displaced_.refs += old.refs;
    if (delivery.is_stale() || target.edges.load(std::memory_order_acquire)) [[unlikely]] {
      settle(target, delivery);
    }
  }

  /// A target edge's `fn`, for builds that do not batch. It is linked only if a target is made.
  static void store_one(void* target, const sample_t* sample) noexcept;

  /// Returns how many references to the delivered value the caller must still release.
  [[nodiscard]] std::size_t finish() const noexcept {
    displaced_.release();
    return prepaid_ * slot_t::kRefs;
  }

 private:
  static constexpr std::size_t kPrepaidStores = 1024;

  static void store_managed(vertex_t& target, delivery_t& delivery) noexcept;
  static void settle(vertex_t& target, const delivery_t& delivery) noexcept;

  std::size_t prepaid_ = 0;
  displaced_t displaced_;
};

/// Whether an edge in an unusual state takes this delivery.
bool admits(edge_t& edge, const delivery_t& delivery) noexcept;

/// Names `edge` as running and returns its state, in the order that `is_running` relies on.
TRACER_HOT inline std::uint8_t enter_edge(std::atomic<const void*>& running,
                                          const edge_t& edge) noexcept {
  running.store(&edge, std::memory_order_release);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  return edge.state.load(std::memory_order_acquire);
}

TRACER_HOT inline void call_edge(std::atomic<const void*>& running, edge_t& edge,
                                 delivery_t& delivery, target_run_t& targets) noexcept {
  const std::uint8_t state = enter_edge(running, edge);
  if (state == 0) [[likely]] {
    edge.fn(edge.ctx, &delivery);
  } else if (state == edge_t::kTarget || admits(edge, delivery)) {
    if (!config_t::kIsSmall && (state & edge_t::kTarget) != 0) {
      targets.store(*static_cast<vertex_t*>(edge.ctx), delivery);
    } else {
      edge.fn(edge.ctx, &delivery);
    }
  }
}

/// Gives a value that was written elsewhere to one edge, which the caller keeps alive.
inline void deliver(edge_t& edge, delivery_t& delivery) noexcept {
  const section_t section;
  target_run_t targets;
  call_edge(section.running(), edge, delivery, targets);
  if (const std::size_t unused = targets.finish()) delivery.value->release(unused);
}

/// Runs `call` as one of the edge's callbacks, unless the edge is closed.
template <class Call>
void as_callback(edge_t& edge, Call call) noexcept {
  const section_t section;
  enter_edge(section.running(), edge);
  config_t::fence();
  if (!edge.is(edge_t::kClosed)) call();
}

/// Stores the delivery's value at `vertex`, then gives it to the edges there and on each ancestor,
/// nearest first. Consumes one reference to the value, which no other thread may be borrowing.
/// It fails, delivering nothing, if the vertex is retired or its handlers or ring refuse `caller`.
TRACER_HOT inline status_t publish(vertex_t& vertex, delivery_t& delivery,
                                   bytes_t caller = {}) noexcept {
  if (!vertex.is_plain()) [[unlikely]] {
    return publish_managed(vertex, delivery, caller);
  }
  const value_t* value = delivery.value;
  const section_t section;
  auto& running = section.running();
  delivery.epoch = reclaimer_t::epoch();
  value->retain_unshared(slot_t::kRefs);
  recent_t::release(vertex.slot.exchange(value));
  vertex.count_write();

  target_run_t targets;
  for (const vertex_t* at = &vertex; at; at = at->parent) {
    for_each_edge(*at,
                  [&](edge_t& edge) TRACER_HOT { call_edge(running, edge, delivery, targets); });
  }
  recent_t::release(*value, 1 + targets.finish());
  return status_t::ok;
}

/// The first edge covering `vertex` that has no room for a value of `bytes`. Needs a section.
TRACER_HOT inline edge_t* find_full_edge(const vertex_t& vertex, std::size_t bytes) noexcept {
  edge_t* full = nullptr;
  for (const vertex_t* at = &vertex; at && !full; at = at->parent) {
    for_each_edge(*at, [&](edge_t& edge) TRACER_HOT {
      if (!full && !edge.has_room(bytes)) full = &edge;
    });
  }
  return full;
}

}  // namespace tr::graph
