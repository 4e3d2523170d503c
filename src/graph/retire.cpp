#include "extension.hpp"
#include "order.hpp"

// Retiring vertices, and freeing them once nothing points to them.
namespace tr::graph {
namespace {

using standing_t = vertex_t::standing_t;

/// Frees a vertex when no publisher can still be passing through it.
class grave_t final : public retirable_t {
 public:
  grave_t(mem::block_source_t& source, vertex_t& vertex) noexcept
      : source_(source), vertex_(vertex) {}

  void reclaim() noexcept override {
    vertex_.destroy(source_);
    mem::destroy(source_, this);
  }

 private:
  mem::block_source_t& source_;
  vertex_t& vertex_;
};

// It was visible only for what was below it. One with an ACL stays, to govern what comes next.
bool is_left_over(const vertex_t& vertex) noexcept {
  return vertex.parent && vertex.standing == standing_t::ancestor && vertex.visible_children == 0 &&
         !(vertex.extension() && vertex.extension()->acl.load());
}

}  // namespace

void graph_t::strip(vertex_t& vertex) noexcept {
  vertex.flags.store(vertex_t::kRetired);
  vertex.standing = standing_t::retired;
  --vertex.parent->visible_children;
  --size_;
  vertex.writes.store(0, std::memory_order_relaxed);
  if (extension_t* extension = vertex.extension()) extension->reset();
  vertex.slot.exchange(nullptr).release();
}

// Takes an invisible vertex out of the tree if nothing needs it. A retired one takes a section, and
// without memory stays until the path is next used.
bool graph_t::remove(vertex_t& vertex) noexcept {
  if (vertex.is_visible() || vertex.holders != 0 || vertex.children.size() != 0 ||
      vertex.edges.load() != 0) {
    return false;
  }
  const bool was_visible = config_t::kHasVertexExtras && vertex.standing == standing_t::retired;
  grave_t* grave = was_visible ? mem::create<grave_t>(source_, source_, vertex) : nullptr;
  if (was_visible && !grave) return false;
  vertex.parent->children.erase(source_, vertex);
  if (grave) {
    reclaimer_t::retire(*grave);
  } else {
    vertex.destroy(source_);
  }
  return true;
}

void graph_t::bury(vertex_t* vertex) noexcept {
  while (remove(*std::exchange(vertex, vertex->parent))) {
  }
}

void graph_t::hold(vertex_t& vertex) noexcept {
  const mem::guard_scope_t lock(guard_);
  vertex.hold();
}

void graph_t::let_go(vertex_t& vertex) noexcept {
  // Only retiring ever frees a vertex that has been opened.
  if constexpr (!config_t::kHasVertexExtras) return;
  const section_t section;
  const mem::guard_scope_t lock(guard_);
  unhold(vertex);
}

void graph_t::unhold(vertex_t& vertex) noexcept {
  if (vertex.holders == vertex_t::kHeldForGood) return;
  if (--vertex.holders == 0) bury(&vertex);
}

status_t graph_t::retire(bytes_t key) noexcept {
  if (key.empty()) return status_t::invalid_path;
  const section_t section;
  mem::vector_t<mem::ref_t<edge_t>> edges(source_);
  {
    const mem::guard_scope_t lock(guard_);
    vertex_t* top = deepest(key);
    if (!key.empty() || !top->is_visible()) return status_t::ok;

    mem::vector_t<vertex_t*> vertices(source_);
    bool listed = true;
    for_each_vertex(*top, [&](vertex_t& vertex) {
      if (!vertex.is_visible()) return;
      listed = listed && vertices.push_back(&vertex);
      for_each_edge(vertex, [&](edge_t& edge) {
        listed = listed && edges.push_back(mem::ref_t<edge_t>::retain(&edge));
      });
    });
    if (!listed) return status_t::backpressure;

    // Children first, so that none is left visible without the entries it inherits.
    for (std::size_t index = vertices.size(); index-- > 1;) {
      strip(*vertices[index]);
      remove(*vertices[index]);
    }
    strip(*top);
    for (vertex_t* above = top->parent; is_left_over(*above); above = above->parent) strip(*above);
    bury(top);
  }
  for (const mem::ref_t<edge_t>& edge : edges) edge->on_retired();
  return status_t::ok;
}

}  // namespace tr::graph
