#include <tracer/graph/app_fields.hpp>

#include "vertex.hpp"

using namespace tr;
using namespace tr::capi;

namespace {

status_t explain_field(tracer_vertex& vertex, const char* name, status_t status) noexcept {
  if (!failed(status) || vertex.local->is(graph::vertex_t::kRetired)) {
    return explain(vertex, status);
  }
  return fail(status, "the field \"%.100s\" of %s %s", name, vertex.path_text(),
              status == status_t::not_found ? "has no value" : "is not declared");
}

status_t check_descriptor(bytes_t descriptor, mem::block_source_t& source) noexcept {
  wire::reader_t pairs(descriptor);
  while (const wire::tlv_t name = pairs.next()) {
    const wire::tlv_t value = pairs.next();
    if (!name.is(wire::type_t::name) || name.is_structured() || !value) {
      return status_t::type_mismatch;
    }
    if (const status_t status = wire::check_tree(value.whole(), source); failed(status)) {
      return status;
    }
  }
  return pairs.status();
}

}  // namespace

tracer_status_t tracer_field_declare(tracer_vertex_t* vertex, const char* name, uint32_t access,
                                     const void* descriptor, size_t len) {
  if (!vertex || !name || (!descriptor && len != 0)) return null_argument(__func__);
  return with_local(*vertex, __func__, [&](graph::vertex_t& local) {
    if (name[0] == 0 || std::strlen(name) > graph::kMaxFieldNameBytes || access > TRACER_FIELD_WO) {
      return fail(status_t::invalid_argument,
                  "a field needs a name of 1 to 255 bytes and a TRACER_FIELD_* access");
    }
    const bytes_t pairs = bytes_at(descriptor, len);
    if (const status_t status = check_descriptor(pairs, vertex->node->source()); failed(status)) {
      return fail(status, "the descriptor of \"%.100s\" is not pairs of a NAME and a TLV", name);
    }
    return explain(*vertex, vertex->node->graph().declare_field(
                                local, name, static_cast<graph::access_t>(access), pairs));
  });
}

tracer_status_t tracer_field_set(tracer_vertex_t* vertex, const char* name,
                                 const tracer_value_t* value) {
  if (!vertex || !name || !value) return null_argument(__func__);
  return with_local(*vertex, __func__, [&](const graph::vertex_t& local) {
    return explain_field(*vertex, name, graph::write_app_field(local, name, from_c(value), {}));
  });
}

tracer_status_t tracer_field_get(tracer_vertex_t* vertex, const char* name,
                                 const tracer_value_t** out) {
  if (out) *out = nullptr;
  if (!vertex || !name || !out) return null_argument(__func__);
  return with_local(*vertex, __func__, [&](const graph::vertex_t& local) {
    return explain_field(*vertex, name, give(graph::read_app_field(local, name, {}), out));
  });
}
