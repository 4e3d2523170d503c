#include <tracer/graph/acl.hpp>
#include <tracer/graph/graph.hpp>

#include "order.hpp"

namespace tr::graph {
namespace {

template <class Contents>
void write_child_points(mem::block_source_t& source, const vertex_t& parent, wire::writer_t& out,
                        bytes_t reader, Contents contents) noexcept {
  const bool whole = for_each_child(source, parent, [&](const vertex_t& child) {
    if (!allows(reader, child, right_t::read)) return true;
    out.nest(wire::type_t::point, [&] {
      out.name(as_text(child.name()));
      contents(child);
    });
    return out.ok();
  });
  if (!whole) out.fail();
}

void write_subtree(mem::block_source_t& source, const vertex_t& vertex, wire::writer_t& out,
                   bytes_t reader) noexcept {
  if (const value_ref_t value = vertex.slot.load()) out.bare(value->header(), value->payload());
  write_child_points(source, vertex, out, reader,
                     [&](const vertex_t& child) { write_subtree(source, child, out, reader); });
}

}  // namespace

void graph_t::write_children(const vertex_t& vertex, wire::writer_t& out) noexcept {
  const mem::guard_scope_t lock(guard_);
  out.nest(wire::type_t::point,
           [&] { write_child_points(source_, vertex, out, {}, [](const vertex_t&) {}); });
}

bool graph_t::write_branch(const vertex_t& vertex, wire::writer_t& out, bytes_t reader) noexcept {
  const mem::guard_scope_t lock(guard_);
  if (vertex.visible_children == 0) return false;
  out.nest(wire::type_t::point, [&] { write_subtree(source_, vertex, out, reader); });
  return true;
}

}  // namespace tr::graph
