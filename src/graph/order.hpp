#pragma once

#include <algorithm>
#include <tracer/graph/vertex.hpp>
#include <tracer/mem/vector.hpp>

namespace tr::graph {

/// A vertex with the length and start of its name in one word, so that sorting seldom fetches it.
struct ranked_t {
  std::uint64_t rank;
  vertex_t* vertex;

  static ranked_t of(vertex_t& vertex) noexcept {
    const bytes_t name = vertex.name();
    std::uint64_t rank = name.size();
    for (std::size_t at = 0; at < sizeof rank - 1; ++at) {
      rank = rank << 8 | (at < name.size() ? static_cast<std::uint8_t>(name[at]) : 0U);
    }
    return {rank, &vertex};
  }
};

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
  mem::vector_t<ranked_t> children(source);
  if (!children.reserve_more(parent.visible_children)) return false;
  parent.children.for_each([&](vertex_t& child) {
    if (child.is_visible()) (void)children.push_back(ranked_t::of(child));
  });
  std::ranges::sort(children, [](const ranked_t& a, const ranked_t& b) {
    if (a.rank != b.rank) return a.rank < b.rank;
    return as_text(a.vertex->name()) < as_text(b.vertex->name());
  });
  return std::ranges::all_of(children, [&](const ranked_t& child) { return visit(*child.vertex); });
}

/// Visits `vertex` and all below it, visible or not, parents first. Needs the graph's guard.
template <class Visit>
void for_each_vertex(vertex_t& vertex, const Visit& visit) noexcept {
  visit(vertex);
  vertex.children.for_each([&](vertex_t& child) { for_each_vertex(child, visit); });
}

}  // namespace tr::graph
