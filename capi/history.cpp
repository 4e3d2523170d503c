#include <tracer/graph/store.hpp>

#include "vertex.hpp"

using namespace tr;
using namespace tr::capi;

namespace {

template <auto Fill>
tracer_status_t give_history(const char* function, tracer_vertex_t* vertex,
                             const tracer_value_t** out, size_t max, size_t* count) noexcept {
  if (count) *count = 0;
  if (!vertex || (!out && max != 0) || !count) return null_argument(function);
  return with_local(*vertex, function, [&](const graph::vertex_t& local) {
    if (local.is(graph::vertex_t::kRetired)) return explain(*vertex, status_t::not_found);
    *count = Fill(local, {reinterpret_cast<const graph::value_t**>(out), max});
    return status_t::ok;
  });
}

}  // namespace

tracer_status_t tracer_history(tracer_vertex_t* vertex, const tracer_value_t** out, size_t max,
                               size_t* count) {
  return give_history<graph::history>(__func__, vertex, out, max, count);
}

tracer_status_t tracer_history_take(tracer_vertex_t* vertex, const tracer_value_t** out, size_t max,
                                    size_t* count) {
  return give_history<graph::take_history>(__func__, vertex, out, max, count);
}

tracer_status_t tracer_history_lost(tracer_vertex_t* vertex, uint64_t* out) {
  if (!vertex || !out) return null_argument(__func__);
  return with_local(*vertex, __func__, [&](const graph::vertex_t& local) {
    *out = graph::history_lost(local);
    return status_t::ok;
  });
}

tracer_status_t tracer_vertex_sequence(tracer_vertex_t* vertex, uint32_t* out) {
  if (!vertex || !out) return null_argument(__func__);
  return with_local(*vertex, __func__, [&](graph::vertex_t& local) {
    const result_t<std::uint32_t> sequence = vertex->node->graph().sequence(local);
    *out = sequence.value_or(0);
    return sequence ? status_t::ok : explain(*vertex, sequence.error());
  });
}
