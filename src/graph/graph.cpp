#include <tracer/graph/graph.hpp>
#include <tracer/graph/latch.hpp>

#include "order.hpp"

namespace tr::graph {
namespace {

using standing_t = vertex_t::standing_t;

bool cover_subtree(mem::block_source_t& source, latch_t& latch, const vertex_t& vertex) noexcept {
  if (vertex.standing == standing_t::registered && !latch.cover(vertex)) return false;
  return for_each_child(source, vertex,
                        [&](const vertex_t& child) { return cover_subtree(source, latch, child); });
}

bool arm_latch(mem::block_source_t& source, const vertex_t& vertex, edge_t& edge,
               start_t start) noexcept {
  auto* latch = mem::create<latch_t>(source, source);
  if (!latch) return false;
  const bool covered = start == start_t::subtree ? cover_subtree(source, *latch, vertex)
                                                 : !vertex.is_visible() || latch->cover(vertex);
  if (covered && latch->arm(edge)) return true;
  mem::destroy(source, latch);
  return false;
}

}  // namespace

graph_t::graph_t(mem::block_source_t& source, graph_hooks_t hooks) noexcept
    : source_(source), hooks_(hooks) {
  root_.standing = standing_t::ancestor;
}

graph_t::~graph_t() { empty(root_); }

void graph_t::empty(vertex_t& vertex) noexcept {
  vertex.children.for_each([&](vertex_t& child) { destroy(child); });
  vertex.children.clear(source_);
  vertex.slot.exchange(nullptr).release();
  if (const origin_t* origin = vertex.cached_origin.load()) origin->release();
}

void graph_t::destroy(vertex_t& vertex) noexcept {
  empty(vertex);
  mem::destroy(source_, &vertex, vertex_t::extra_bytes(vertex.name().size()));
}

// The last vertex on the way to `key`, which is left holding the rest.
vertex_t* graph_t::deepest(bytes_t& key) noexcept {
  vertex_t* vertex = &root_;
  while (!key.empty()) {
    bytes_t rest = key;
    vertex_t* child = vertex->children.find(wire::pop_segment(rest));
    if (!child) break;
    vertex = child;
    key = rest;
  }
  return vertex;
}

// The vertex at `key`, adding placeholders on the way.
vertex_t* graph_t::reach(bytes_t key) noexcept {
  vertex_t* vertex = deepest(key);
  while (!key.empty()) {
    const bytes_t name = wire::pop_segment(key);
    auto* child =
        mem::create_with<vertex_t>(source_, vertex_t::extra_bytes(name.size()), vertex, name);
    if (!child || !vertex->children.insert(source_, *child)) {
      if (child) destroy(*child);
      prune(vertex);
      return nullptr;
    }
    vertex = child;
  }
  return vertex;
}

// No publisher can reach a placeholder, so one with nothing left on it goes at once.
void graph_t::prune(vertex_t* vertex) noexcept {
  while (!vertex->is_visible() && vertex->children.size() == 0 && !vertex->edges.load()) {
    vertex_t* parent = vertex->parent;
    parent->children.erase(source_, *vertex);
    destroy(*vertex);
    vertex = parent;
  }
}

vertex_t* graph_t::open(bytes_t key) noexcept {
  const mem::guard_scope_t lock(guard_);
  vertex_t* vertex = reach(key);
  if (!vertex) return nullptr;
  vertex->standing = standing_t::registered;
  for (vertex_t* above = vertex->parent; above && !above->is_visible(); above = above->parent) {
    above->standing = standing_t::ancestor;
  }
  return vertex;
}

graph_t::found_t graph_t::find(bytes_t key) noexcept {
  const mem::guard_scope_t lock(guard_);
  vertex_t* vertex = deepest(key);
  if (!key.empty()) return {};
  return {.vertex = vertex->is_visible() ? vertex : nullptr,
          .registered = vertex->standing == standing_t::registered};
}

graph_t::found_t graph_t::survey(bytes_t key) noexcept {
  found_t found = find(key);
  const mem::guard_scope_t lock(guard_);
  for (const vertex_t* at = deepest(key); at; at = at->parent) {
    for_each_edge(*at, [&](const edge_t& edge) {
      if (!edge.is_subscriber()) return;
      ++found.subscribers;
      if (!edge.peer_mount()) found.subscribed_locally = true;
    });
  }
  return found;
}

std::size_t graph_t::count_missing(bytes_t key) noexcept {
  const mem::guard_scope_t lock(guard_);
  std::size_t missing = 0;
  for (deepest(key); !key.empty(); wire::pop_segment(key)) ++missing;
  return missing;
}

status_t graph_t::attach(bytes_t key, edge_t& edge, start_t start) noexcept {
  const section_t section;
  const mem::guard_scope_t lock(guard_);
  vertex_t* vertex = reach(key);
  if (!vertex) return status_t::backpressure;
  if ((start == start_t::live || arm_latch(source_, *vertex, edge, start)) &&
      edge_table_t::insert(source_, *vertex, edge)) {
    hooks_.on_room();
    return status_t::ok;
  }
  mem::destroy(source_, std::exchange(edge.latch, nullptr));
  prune(vertex);
  return status_t::backpressure;
}

void graph_t::detach(edge_t& edge) noexcept {
  if (edge.vertex) {
    const mem::guard_scope_t lock(guard_);
    edge_table_t::erase(*edge.vertex, edge);
    prune(edge.vertex);
  }
  reclaimer_t::retire(edge);
  hooks_.on_room();
}

edge_t* graph_t::edge_at(bytes_t key, std::size_t slot) noexcept {
  const mem::guard_scope_t lock(guard_);
  edge_table_t* table = deepest(key)->edges.load(std::memory_order_relaxed);
  if (!key.empty() || !table || slot >= table->slots().size()) return nullptr;
  return table->slots()[slot].load(std::memory_order_relaxed);
}

}  // namespace tr::graph
