#include <tracer/graph/acl.hpp>
#include <tracer/graph/latch.hpp>

#include "managed.hpp"

namespace tr::graph {

// A retired vertex has lost its entries, so it is asked last whether it is one.
bool may_hear(const edge_t& edge, const vertex_t& vertex) noexcept {
  const bytes_t subject = edge.subject();
  return allows(subject, vertex, right_t::read) &&
         (edge.is(edge_t::kWatcher) || allows(subject, *edge.vertex, right_t::subscribe)) &&
         !vertex.is(vertex_t::kRetired);
}

bool admits(edge_t& edge, const delivery_t& delivery) noexcept {
  if (!config_t::kIsSmall && edge.is(edge_t::kFenced)) config_t::fence();
  if (edge.is(edge_t::kWatcher) && delivery.vertex && delivery.vertex != edge.vertex) return false;
  if (config_t::kHasVertexExtras && edge.is(edge_t::kChecked) && delivery.vertex &&
      !may_hear(edge, *delivery.vertex)) {
    return false;
  }
  if (edge.is(edge_t::kLatching) && !edge.latch->admits(delivery)) return false;
  return !edge.is(edge_t::kClosed);
}

void target_run_t::store_one(void* target, const sample_t* sample) noexcept {
  target_run_t run;
  run.store(*static_cast<vertex_t*>(target), delivery_t::of(sample));
  if (const std::size_t unused = run.finish()) sample->value->release(unused);
}

void target_run_t::settle(vertex_t& target, const delivery_t& delivery) noexcept {
  const section_t section;
  // Whoever stores in the target last must have found the source unchanged afterwards.
  value_ref_t stored = value_ref_t::retain(delivery.value);
  while (value_ref_t newer = delivery.value_after(*stored)) {
    if (!graph::store(target, *newer, {}, arrival_t::catch_up)) break;
    stored = std::move(newer);
  }
  wake_watchers(target, *stored, true);
}

}  // namespace tr::graph
