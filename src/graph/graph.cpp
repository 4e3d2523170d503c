#include <tracer/graph/graph.hpp>
#include <tracer/graph/latch.hpp>

#include "extension.hpp"
#include "order.hpp"

namespace tr::graph {
namespace {

using standing_t = vertex_t::standing_t;

bool cover_subtree(mem::block_source_t& source, latch_t& latch, vertex_t& vertex) noexcept {
  if (vertex.standing == standing_t::registered && !latch.cover(vertex)) return false;
  return for_each_child(source, vertex,
                        [&](vertex_t& child) { return cover_subtree(source, latch, child); });
}

bool arm_latch(graph_t& graph, vertex_t& vertex, edge_t& edge, start_t start) noexcept {
  mem::block_source_t& source = graph.source();
  auto* latch = mem::create<latch_t>(source, graph);
  if (!latch) return false;
  const bool covered = start == start_t::subtree ? cover_subtree(source, *latch, vertex)
                                                 : !vertex.is_visible() || latch->cover(vertex);
  if (covered && latch->arm(edge)) return true;
  mem::destroy(source, latch);
  return false;
}

void destroy_children(mem::block_source_t& source, vertex_t& parent) noexcept {
  parent.children.for_each([&](vertex_t& child) {
    destroy_children(source, child);
    child.destroy(source);
  });
  parent.children.clear(source);
}

}  // namespace

graph_t::graph_t(mem::block_source_t& source, graph_hooks_t hooks) noexcept
    : source_(source), hooks_(hooks) {
  root_.standing = standing_t::ancestor;
}

graph_t::~graph_t() {
  if (pool()) pool()->release();
  destroy_children(source_, root_);
  root_.empty();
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

vertex_t* graph_t::add_child(vertex_t& parent, bytes_t name) noexcept {
  auto* child =
      mem::create_with<vertex_t>(source_, vertex_t::extra_bytes(name.size()), &parent, name);
  if (!child || parent.children.insert(source_, *child)) return child;
  child->destroy(source_);
  return nullptr;
}

// The vertex at `key`, adding placeholders on the way.
vertex_t* graph_t::reach(bytes_t key) noexcept {
  vertex_t* vertex = deepest(key);
  while (vertex && !key.empty()) {
    vertex_t* child = add_child(*vertex, wire::pop_segment(key));
    if (!child) prune(vertex);
    vertex = child;
  }
  return vertex;
}

// No publisher can reach a placeholder, so one with nothing left on it goes at once.
void graph_t::prune(vertex_t* vertex) noexcept {
  while (vertex->standing == standing_t::placeholder &&
         remove(*std::exchange(vertex, vertex->parent))) {
  }
}

// Makes a vertex registered, and those above it visible.
void graph_t::enrol(vertex_t& vertex) noexcept {
  for (vertex_t* at = &vertex; !at->is_visible(); at = at->parent) {
    // A publish that raced with its retirement may have left a value.
    if (at->is(vertex_t::kRetired)) at->slot.exchange(nullptr).release();
    at->clear(vertex_t::kRetired);
    at->standing = standing_t::ancestor;
    ++at->parent->visible_children;
    ++size_;
  }
  vertex.standing = standing_t::registered;
}

vertex_t* graph_t::open(bytes_t key) noexcept {
  const section_t section;
  const mem::guard_scope_t lock(guard_);
  vertex_t* vertex = reach(key);
  if (vertex) enrol(*vertex);
  return vertex;
}

vertex_t* graph_t::open_held(bytes_t key, const vertex_policy_t* policy) noexcept {
  const section_t section;
  const mem::guard_scope_t lock(guard_);
  vertex_t* vertex = reach(key);
  if (!vertex) return nullptr;
  if (config_t::kHasVertexExtras && policy && !apply_policy(source_, *vertex, *policy)) {
    prune(vertex);
    return nullptr;
  }
  enrol(*vertex);
  vertex->hold();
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

std::size_t graph_t::size() noexcept {
  const mem::guard_scope_t lock(guard_);
  return size_;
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
  if (has_acls() && !edge.subject().empty()) edge.state.fetch_or(edge_t::kChecked);
  if ((start == start_t::live || arm_latch(*this, *vertex, edge, start)) &&
      edge_table_t::insert(source_, *vertex, edge)) {
    if (edge.latch) edge.latch->hold_vertices();
    hooks_.on_room();
    return status_t::ok;
  }
  if (start != start_t::live) mem::destroy(source_, std::exchange(edge.latch, nullptr));
  prune(vertex);
  return status_t::backpressure;
}

void graph_t::detach(edge_t& edge) noexcept {
  if (edge.vertex) {
    const mem::guard_scope_t lock(guard_);
    edge_table_t::erase(*edge.vertex, edge);
    bury(edge.vertex);
  }
  reclaimer_t::retire(edge);
  hooks_.on_room();
}

std::size_t graph_t::slot_count(bytes_t key) noexcept {
  const mem::guard_scope_t lock(guard_);
  const std::uintptr_t word = deepest(key)->edges.load(std::memory_order_relaxed);
  if (!key.empty() || word == 0) return 0;
  edge_table_t* table = edge_table_t::table_in(word);
  return table ? table->slots().size() : 1;
}

edge_t* graph_t::edge_at(bytes_t key, std::size_t slot) noexcept {
  const mem::guard_scope_t lock(guard_);
  const std::uintptr_t word = deepest(key)->edges.load(std::memory_order_relaxed);
  if (!key.empty()) return nullptr;
  edge_table_t* table = edge_table_t::table_in(word);
  if (!table) return slot == 0 ? edge_table_t::lone_edge_in(word) : nullptr;
  return slot < table->slots().size() ? table->slots()[slot].load() : nullptr;
}

}  // namespace tr::graph
