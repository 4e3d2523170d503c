#include "remote.hpp"

using namespace tr;
using namespace tr::capi;

namespace {

using name_fn = void (*)(void* ctx, const char* name);

// Another node's list may hold anything.
status_t visit(bytes_t points, name_fn fn, void* ctx) noexcept {
  wire::reader_t children(points);
  while (const wire::tlv_t child = children.next()) {
    const wire::tlv_t name = wire::reader_t(child).next();
    if (!name.is(wire::type_t::name) ||
        wire::check_segment(name.body()) != wire::path_fault_t::none) {
      return fail(status_t::invalid_path, "the node listed a child with no legal name");
    }
    std::array<char, wire::kMaxSegmentBytes + 1> text{};
    std::ranges::copy(as_text(name.body()), text.begin());
    fn(ctx, text.data());
  }
  return status_t::ok;
}

status_t write_children(node_t& node, const char* path, bytes_t key, wire::writer_t& out) noexcept {
  const graph::section_t section;
  const graph::vertex_t* vertex = node.graph().find(key).vertex;
  if (!vertex) return fail(status_t::not_found, "there is no vertex at %.200s", path);
  node.graph().write_children(*vertex, out);
  return out.ok() ? status_t::ok : out_of_memory();
}

}  // namespace

tracer_status_t tracer_list(tracer_node_t* handle, const char* path, name_fn fn, void* ctx) {
  if (!handle || !path || !fn) return null_argument(__func__);
  return with_path(handle, path, [&](node_t& node, bytes_t key) {
    if (const net::peer_ref_t peer = node.router().find_mount(key)) {
      if (peer->kind == net::peer_t::kind_t::bus) return no_such_peer(path);
      const result_t<graph::value_ref_t> list = ask_peer(
          node, peer, key, {.kind = net::request_t::kind_t::list, .key = {}}, TRACER_FOREVER);
      return list ? visit((*list)->payload(), fn, ctx) : list.error();
    }
    wire::writer_t list(node.source());
    const status_t status = write_children(node, path, key, list);
    return failed(status) ? status : visit(wire::reader_t(list.bytes()).next().body(), fn, ctx);
  });
}

tracer_status_t tracer_retire(tracer_node_t* handle, const char* path) {
  if (!handle || !path) return null_argument(__func__);
  return with_path(handle, path, [&](node_t& node, bytes_t key) {
    if (node.router().find_mount(key)) return under_a_mount("tracer_retire", path);
    const status_t status = node.graph().retire(key);
    if (status == status_t::invalid_path) return fail(status, "/ cannot be retired");
    return failed(status) ? out_of_memory() : status;
  });
}
