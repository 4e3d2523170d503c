#include <tracer/graph/store.hpp>

#include "vertex.hpp"

using namespace tr;
using namespace tr::capi;

tracer_status_t tracer_assign(tracer_vertex_t* vertex, const void* data, size_t len) {
  if (!vertex || (!data && len != 0)) return null_argument(__func__);
  return with_local(*vertex, __func__, [&](graph::vertex_t& local) {
    const auto value = make_value(*vertex->node, wire::type_t::value, bytes_at(data, len));
    if (!value) return value.error();
    const status_t status = graph::assign(local, **value);
    if (status != status_t::no_such_field) return failed(status) ? explain_refusal(status) : status;
    return fail(status, "%s stores nothing, so there would be nothing to propagate",
                vertex->path_text());
  });
}

tracer_status_t tracer_propagate(tracer_vertex_t* vertex, uint32_t flags) {
  if (!vertex) return null_argument(__func__);
  return with_local(*vertex, __func__, [&](graph::vertex_t& local) {
    if (flags > TRACER_PROPAGATE_FOLDED) {
      return fail(status_t::invalid_argument, "tracer_propagate was given an unknown flag");
    }
    const status_t status = vertex->node->graph().propagate(local, flags != 0);
    if (status != status_t::type_mismatch) return explain(*vertex, status);
    return fail(
        status,
        "cannot fold %s: it has a history or a value that is not a plain VALUE at or below it",
        vertex->path_text());
  });
}
