#include <tracer/graph/dispatch.hpp>
#include <tracer/graph/latch.hpp>

namespace tr::graph {

bool admits(edge_t& edge, const delivery_t& delivery) noexcept {
  if (edge.is(edge_t::kFenced)) config_t::fence();
  if (edge.is(edge_t::kWatcher) && delivery.vertex && delivery.vertex != edge.vertex) return false;
  if (edge.is(edge_t::kLatching) && !edge.latch->admits(delivery)) return false;
  return !edge.is(edge_t::kClosed);
}

void target_run_t::settle(vertex_t& target, const delivery_t& delivery) noexcept {
  // Whoever stores in the target last must have found the source unchanged afterwards.
  value_ref_t stored = value_ref_t::retain(delivery.value);
  while (delivery.vertex && delivery.vertex->slot.peek() != stored.get()) {
    stored = delivery.vertex->slot.load();
    stored->retain(slot_t::kRefs);
    target.slot.exchange(stored.get()).release();
  }

  const section_t section;
  for_each_edge(target, [&](edge_t& edge) {
    if (!edge.is(edge_t::kWatcher)) return;
    delivery_t store(*stored, target);
    as_callback(edge, [&] { edge.fn(edge.ctx, &store); });
  });
}

}  // namespace tr::graph
