#include <tracer/graph/branch_write.hpp>

#include "managed.hpp"
#include "order.hpp"

namespace tr::graph {
namespace {

struct selected_t {
  vertex_t* vertex;
  bool goes_first;
  value_ref_t value{};  ///< when folding
};
using selection_t = mem::vector_t<selected_t>;

// In key order.
bool select_below(const vertex_t& parent, selection_t& selection) noexcept {
  return for_each_child(selection.source(), parent, [&](vertex_t& child) {
    const delivery_mode_t mode = policy_of(child).delivery_mode;
    const bool pending = child.is(vertex_t::kPending) && mode == delivery_mode_t::if_newer;
    const bool selected = pending || mode == delivery_mode_t::unconditional;
    return (!selected || selection.push_back({&child, pending})) && select_below(child, selection);
  });
}

void deliver_current(vertex_t& vertex, bool& lagged) noexcept {
  vertex.clear(vertex_t::kPending);
  if (policy_of(vertex).retention == retention_t::n) {
    if (deliver_ring(vertex, 0, lagged) != 0) lagged = true;
  } else if (const value_ref_t value = vertex.slot.load()) {
    auto delivery = delivery_t::in_place(*value, vertex);
    delivery.epoch = reclaimer_t::epoch();
    fan_out(delivery);
    lagged |= delivery.lagged;
  }
}

// The child of `parent` that `vertex` is at or below, if any.
const vertex_t* child_towards(const vertex_t& parent, const vertex_t* vertex) noexcept {
  while (vertex && vertex->parent != &parent) vertex = vertex->parent;
  return vertex;
}

// Writes the children of the POINT for `vertex`, and steps `rest` past what is in it.
void fold(const vertex_t& vertex, std::span<selected_t>& rest, wire::writer_t& out) noexcept {
  out.opaque(wire::type_t::name, vertex.name());
  if (rest.front().vertex == &vertex) {
    if (const value_ref_t& value = rest.front().value) out.tlv(value->header(), value->payload());
    rest = rest.subspan(1);
  }
  while (const vertex_t* child = rest.empty() ? nullptr : child_towards(vertex, rest[0].vertex)) {
    out.nest(wire::type_t::point, [&] { fold(*child, rest, out); });
  }
}

status_t deliver_folded(graph_t& graph, std::span<selected_t> selection) noexcept {
  for (selected_t& selected : selection) {
    selected.value = selected.vertex->slot.load();
    if (policy_of(*selected.vertex).retention == retention_t::n ||
        (selected.value && selected.value->header().type != wire::type_t::value)) {
      return status_t::type_mismatch;
    }
  }
  const vertex_t& top = *selection.front().vertex;
  wire::writer_t body(graph.source(), value_t::kMaxBytes);
  fold(top, selection, body);
  const auto header =
      wire::header_t::of(wire::type_t::point, body.bytes().size(), wire::opt::kStructured);
  const auto tree =
      value_ref_t::adopt(body.ok() ? value_t::copy(graph.source(), header, body.bytes()) : nullptr);
  if (!tree) return status_t::backpressure;

  wire::key_t key;
  top.append_key(key);
  branch_write_t branch(graph, *tree, {}, 0);
  const status_t status = branch.prepare(key.bytes(), {}, branch_write_t::missing_t::refuse);
  return failed(status) ? status : branch.notify();
}

}  // namespace

status_t graph_t::propagate(vertex_t& vertex, bool folded) noexcept {
  const section_t section;
  if (is_handler(vertex)) return status_t::no_such_field;
  selection_t selection(source_);
  {
    const mem::guard_scope_t lock(guard_);
    if (!vertex.is_visible()) return status_t::not_found;
    if (!selection.push_back({&vertex, true}) || !select_below(vertex, selection)) {
      return status_t::backpressure;
    }
  }
  if (folded) {
    // Marks are cleared before values are read, so an assign meanwhile keeps its own.
    for (selected_t& each : selection) each.goes_first = each.vertex->clear(vertex_t::kPending);
    const status_t status = deliver_folded(*this, {selection.data(), selection.size()});
    for (const selected_t& each : selection) {
      if (failed(status) && each.goes_first) each.vertex->set(vertex_t::kPending);
    }
    return status;
  }
  bool lagged = false;
  for (const bool first : {true, false}) {
    for (const selected_t& each : selection) {
      if (each.goes_first == first) deliver_current(*each.vertex, lagged);
    }
  }
  return lagged ? status_t::lagged : status_t::ok;
}

}  // namespace tr::graph
