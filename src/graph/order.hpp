#pragma once

#include <algorithm>
#include <tracer/graph/vertex.hpp>
#include <tracer/mem/vector.hpp>

namespace tr::graph {

/// Visits the visible children of `parent` in key order: shorter names first, then by byte value.
/// False if memory ran out, or as soon as `visit` returns false. Needs the graph's guard.
template <class Visit>
bool for_each_child(mem::block_source_t& source, const vertex_t& parent, Visit visit) noexcept {
  if constexpr (config_t::kIsSmall) {
    // A small index is in that order already.
    bool goes_on = true;
    parent.children.for_each([&](vertex_t& child) {
      if (goes_on && child.is_visible()) goes_on = visit(child);
    });
    return goes_on;
  }
  mem::vector_t<vertex_t*> children(source);
  if (!children.reserve_more(parent.visible_children)) return false;
  parent.children.for_each([&](vertex_t& child) {
    if (child.is_visible()) (void)children.push_back(&child);
  });
  std::ranges::sort(children, {}, [](const vertex_t* child) {
    return std::pair(child->name().size(), as_text(child->name()));
  });
  return std::ranges::all_of(children, [&](vertex_t* child) { return visit(*child); });
}

/// Visits `vertex` and all below it, visible or not, parents first. Needs the graph's guard.
template <class Visit>
void for_each_vertex(vertex_t& vertex, const Visit& visit) noexcept {
  visit(vertex);
  vertex.children.for_each([&](vertex_t& child) { for_each_vertex(child, visit); });
}

}  // namespace tr::graph
