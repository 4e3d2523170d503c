#include "support.hpp"

using namespace tr;
using namespace tr::capi;

namespace {

status_t write_children(node_t& node, const char* path, bytes_t key, wire::writer_t& out) noexcept {
  const graph::section_t section;
  if (node.router().find_mount(key)) return under_a_mount("tracer_list", path);
  const graph::vertex_t* vertex = node.graph().find(key).vertex;
  if (!vertex) return fail(status_t::not_found, "there is no vertex at %.200s", path);
  node.graph().write_children(*vertex, out);
  return out.ok() ? status_t::ok : out_of_memory();
}

}  // namespace

tracer_status_t tracer_list(tracer_node_t* handle, const char* path,
                            void (*fn)(void* ctx, const char* name), void* ctx) {
  if (!handle || !path || !fn) return null_argument(__func__);
  return with_path(handle, path, [&](node_t& node, bytes_t key) {
    wire::writer_t list(node.source());
    if (const status_t status = write_children(node, path, key, list); failed(status))
      return status;
    wire::reader_t children(wire::reader_t(list.bytes()).next());
    while (const wire::tlv_t child = children.next()) {
      std::array<char, wire::kMaxSegmentBytes + 1> name{};
      std::ranges::copy(as_text(wire::reader_t(child).next().body()), name.begin());
      fn(ctx, name.data());
    }
    return status_t::ok;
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
