#include <tracer/graph/branch_write.hpp>
#include <tracer/graph/dispatch.hpp>
#include <tracer/graph/thunk.hpp>

#include "vertex.hpp"

using namespace tr;
using namespace tr::capi;

namespace {

using graph::delivery_t;
using graph::value_t;

[[gnu::cold]] tracer_status_t refuse(tracer_vertex& vertex, std::size_t size) noexcept {
  node_t& node = *vertex.node;
  if (!node.is_open()) return to_c(node.refuse());
  const std::size_t limit = node.limits().max_value;
  if (size <= limit) return to_c(out_of_memory());
  return to_c(fail(status_t::too_large, "a value of %zu bytes for %s is over the limit of %zu",
                   size, vertex.path_text(), limit));
}

TRACER_HOT inline bool accepts(const tracer_vertex& vertex, std::size_t size) noexcept {
  return vertex.node->is_open() && size <= vertex.node->limits().max_value;
}

TRACER_HOT inline value_t* allocate(tracer_vertex& vertex, std::size_t size) noexcept {
  if (!accepts(vertex, size)) return nullptr;
  if (size >= config_t::kShareThresholdBytes) {
    graph::value_pool_t* pool = vertex.node->graph().pool();
    if (value_t* pooled = pool ? pool->allocate(size) : nullptr) return pooled;
  }
  if (vertex.local && !vertex.local->is_plain()) [[unlikely]] {
    return graph::allocate_for(*vertex.local, vertex.node->source(), size);
  }
  return value_t::allocate(vertex.node->source(), size);
}

TRACER_HOT inline bool has_room(tracer_vertex& vertex, std::size_t bytes) noexcept {
  if (vertex.is_remote())
    return vertex.remote().peer->outbox->has_room(bytes, vertex.remote().path.get());
  const graph::section_t section;
  return graph::find_full_edge(*vertex.local, bytes) == nullptr;
}

// The mount of the first peer with no room, unless a subscription of this node comes first.
graph::origin_ref_t slowest_peer(tracer_vertex& vertex, std::size_t bytes) noexcept {
  if (vertex.is_remote()) return vertex.remote().peer->mount;
  const graph::section_t section;
  const graph::edge_t* full = graph::find_full_edge(*vertex.local, bytes);
  return graph::origin_ref_t::retain(full ? full->peer_mount() : nullptr);
}

[[gnu::cold]] status_t name_the_slowest(tracer_vertex& vertex, std::size_t bytes) noexcept {
  const graph::origin_ref_t mount = slowest_peer(vertex, bytes);
  return fail(status_t::timeout, "%s is not keeping up with %s",
              mount ? mount->text() : "a subscription of this node", vertex.path_text());
}

[[gnu::noinline]] status_t wait_for_room(tracer_vertex& vertex, std::size_t bytes) noexcept {
  if (has_room(vertex, bytes)) return status_t::ok;
  const status_t status = vertex.node->wait(node_t::kGeneral, deadline_after(vertex.tail().wait_ns),
                                            [&] { return has_room(vertex, bytes); });
  // Shutting down makes room, by ending the subscriptions.
  if (!vertex.node->is_open()) return vertex.node->refuse();
  return status == status_t::timeout ? name_the_slowest(vertex, bytes) : status;
}

// A size that fits only in a backlog that is nearly empty.
std::size_t nearly_all_room(const node_t& node) noexcept {
  constexpr std::size_t kShortBacklog = std::size_t{128} << 10;
  const std::size_t limit = node.limits().backlog;
  return limit - std::min(limit, kShortBacklog);
}

// How much this thread may publish before it keeps pace again.
struct lead_t {
  std::size_t bytes = 0;
};

// A long backlog is cold in the cache, which slows the link that drains it, and so it stays long. A
// publisher that may wait gives a busy link a moment to catch up; if it does not, the backlog
// grows.
[[gnu::noinline]] status_t keep_pace(tracer_vertex& vertex, std::size_t bytes) noexcept {
  if constexpr (config_t::kIsSmall) return wait_for_room(vertex, bytes);
  constexpr std::int64_t kMoment = 4 * net::kMillisecond;
  constexpr std::size_t kLead = std::size_t{16} << 20;
  node_t& node = *vertex.node;
  std::size_t& lead = config_t::per_thread<lead_t>().bytes;
  const std::int64_t patience = vertex.tail().wait_ns;
  if (lead == 0 && (patience < 0 || patience > 10 * kMoment) && !node.would_wait_for_itself()) {
    const auto is_short = [&] { return has_room(vertex, nearly_all_room(node)); };
    if (!slowest_peer(vertex, nearly_all_room(node)) ||
        failed(node.wait(node_t::kGeneral, deadline_after(kMoment), is_short)))
      lead = kLead;
  }
  lead -= std::min(lead, bytes);
  if (!node.is_open()) return node.refuse();
  return wait_for_room(vertex, bytes);
}

[[gnu::noinline]] status_t write_remote(tracer_vertex& vertex, const value_t* value,
                                        std::uint8_t traits) noexcept {
  const graph::section_t section;
  const auto owned = graph::value_ref_t::adopt(value);
  net::peer_t& peer = *vertex.remote().peer;
  delivery_t delivery(*value, *vertex.remote().path, traits);
  const status_t status = peer.outbox->write(delivery);
  if (status == status_t::link_down) return vertex.node->explain_link_down(peer);
  if (status == status_t::denied) return in_a_group(vertex.path_text());
  if (status != status_t::too_large) return status;
  return fail(status, "a value of %zu bytes for %s does not fit in its link's frame of %zu",
              delivery.size, vertex.path_text(), peer.max_frame.load());
}

// Consumes the value. A callback may close the handle, so it is not touched once they run.
TRACER_HOT inline tracer_status_t send(tracer_vertex& vertex, const value_t* value,
                                       bool is_scattered = false) noexcept {
  std::uint8_t traits = 0;
  if (vertex.waits) {
    const std::size_t bytes = value->footprint();
    const bool is_clear = !config_t::kIsSmall && config_t::per_thread<lead_t>().bytes == 0 &&
                          has_room(vertex, std::max(bytes, nearly_all_room(*vertex.node)));
    const status_t status = is_clear ? status_t::ok : keep_pace(vertex, bytes);
    if (failed(status)) {
      value->release();
      return to_c(status);
    }
    traits = delivery_t::kMustQueue;
  }
  if (vertex.is_remote()) return to_c(write_remote(vertex, value, traits));
  auto delivery = delivery_t::in_place(*value, *vertex.local, traits);
  const status_t status = is_scattered ? graph::publish_managed(*vertex.local, delivery, {})
                                       : graph::publish(*vertex.local, delivery);
  if (failed(status)) return to_c(explain_refusal(status));
  return delivery.lagged ? TRACER_LAGGED : TRACER_OK;
}

status_t write_branch(tracer_vertex& vertex, const value_t& tree) noexcept {
  if constexpr (!config_t::kHasVertexExtras)
    return fail(status_t::type_mismatch, "this build has no branch writes");
  using graph::branch_write_t;
  if (vertex.local->is(graph::vertex_t::kRetired)) return explain(vertex, status_t::not_found);
  if (const status_t status = vertex.waits ? wait_for_room(vertex, tree.footprint()) : status_t::ok;
      failed(status)) {
    return status;
  }
  auto gate = [&](branch_write_t::step_t& step) {
    if (vertex.node->router().find_mount(step.key)) step.status = status_t::denied;
  };
  wire::key_t key;
  vertex.local->append_key(key);
  branch_write_t branch(vertex.node->graph(), tree, {}, vertex.waits ? delivery_t::kMustQueue : 0);
  status_t status = branch.prepare(key.bytes(), graph::thunk(gate));
  if (status == status_t::backpressure) return out_of_memory();
  if (failed(status)) {
    return fail(status,
                "a POINT for %s must be named for it, hold only a VALUE and POINTs with "
                "legal names, and stay out of mounts",
                vertex.path_text());
  }
  status = branch.store();
  const status_t delivered = branch.notify();
  return failed(status) ? explain_refusal(status) : delivered;
}

// For all but the usual publish, which has `send` inlined.
[[gnu::noinline]] tracer_status_t send_any(tracer_vertex& vertex,
                                           graph::value_ref_t value) noexcept {
  const bool is_scattered = value->is_scattered();
  const bool is_branch =
      vertex.local && graph::branch_write_t::is_branch(value->header(), vertex.local);
  // Gathered first, so that a failure reaches nobody and the copy holds no link's lock.
  if (is_scattered && (vertex.is_remote() || is_branch || graph::needs_bytes(*vertex.local)) &&
      !value->payload().data()) {
    return to_c(
        fail(status_t::backpressure,
             "cannot gather a value's parts for %s: there is no memory, or the device failed",
             vertex.path_text()));
  }
  if (!is_branch) {
    return send(vertex, value.leak(), is_scattered);
  }
  return with_local(vertex, "",
                    [&](const graph::vertex_t&) { return write_branch(vertex, *value); });
}

struct loan_t {
  value_t* value;
  mem::ref_t<tracer_vertex> lender;
};

loan_t take_back(tracer_loan_t*& loan) noexcept {
  auto* value = reinterpret_cast<value_t*>(std::exchange(loan, nullptr));
  return {value, mem::ref_t<tracer_vertex>::adopt(static_cast<tracer_vertex*>(value->end_loan()))};
}

}  // namespace

tracer_status_t tracer_publish(tracer_vertex_t* vertex, const void* data, size_t len) {
  if (!vertex || (!data && len != 0)) return null_argument(__func__);
  value_t* value = allocate(*vertex, len);
  if (!value) return refuse(*vertex, len);
  copy_bytes(value->fill().data(), {static_cast<const std::byte*>(data), len});
  return send(*vertex, value);
}

tracer_status_t tracer_publish_value(tracer_vertex_t* vertex, const tracer_value_t* held) {
  if (!vertex || !held) return null_argument(__func__);
  const value_t& value = from_c(held);
  const std::size_t size = value.header().length;
  // A delivery would draw the vertex's path from the value's source, which may be another node's.
  if (!accepts(*vertex, size) ||
      (vertex->local && !vertex->local->origin(vertex->node->source()))) {
    return refuse(*vertex, size);
  }
  return send_any(*vertex, graph::value_ref_t::retain(&value));
}

tracer_status_t tracer_publish_tlv(tracer_vertex_t* vertex, const void* frame, size_t len) {
  if (!vertex || (!frame && len != 0)) return null_argument(__func__);
  if (!vertex->node->is_open()) return to_c(vertex->node->refuse());
  result_t<graph::value_ref_t> value = make_value(*vertex->node, bytes_at(frame, len));
  return value ? send_any(*vertex, std::move(*value)) : to_c(value.error());
}

tracer_status_t tracer_publish_borrowed(tracer_vertex_t* vertex, const void* data, size_t len,
                                        void (*release)(void* ctx), void* ctx) {
  const hook_t<> returned{release, ctx};
  const bool has_arguments = vertex && (data || len == 0);
  if (!has_arguments || !accepts(*vertex, len)) {
    const tracer_status_t status = has_arguments ? refuse(*vertex, len) : null_argument(__func__);
    returned();
    return status;
  }
  // The hook may run at once, and may close the handle.
  const auto alive = mem::ref_t<tracer_vertex>::retain(vertex);
  auto value = graph::value_ref_t::adopt(
      value_t::borrow(vertex->node->source(), wire::header_t::of(wire::type_t::value, len),
                      static_cast<const std::byte*>(data), returned));
  return value ? send_any(*vertex, std::move(value)) : refuse(*vertex, len);
}

tracer_status_t tracer_publish_spans(tracer_vertex_t* vertex, const tracer_span_t* spans,
                                     size_t count) {
  if (!vertex || (!spans && count != 0)) return null_argument(__func__);
  std::size_t size = 0;
  for (const tracer_span_t& span : std::span(spans, count)) {
    if (!span.data && span.len != 0) return null_argument(__func__);
    size += std::min(span.len, SIZE_MAX - size);
  }
  value_t* value = allocate(*vertex, size);
  if (!value) return refuse(*vertex, size);
  std::byte* end = value->fill().data();
  for (const tracer_span_t& span : std::span(spans, count)) {
    end = copy_bytes(end, bytes_at(span.data, span.len));
  }
  return send_any(*vertex, graph::value_ref_t::adopt(value));
}

tracer_status_t tracer_loan(tracer_vertex_t* vertex, size_t len, tracer_loan_t** out,
                            tracer_mut_span_t* span) {
  if (out) *out = nullptr;
  if (!vertex || !out || !span) return null_argument(__func__);
  value_t* value = vertex->can_lend() ? allocate(*vertex, len) : nullptr;
  if (!value) {
    *span = {};
    return refuse(*vertex, len);
  }
  vertex->retain();
  value->begin_loan(vertex);
  *out = reinterpret_cast<tracer_loan_t*>(value);
  *span = {value->fill().data(), len};
  return TRACER_OK;
}

tracer_status_t tracer_loan_publish(tracer_loan_t** loan, size_t len) {
  if (!loan || !*loan) return null_argument(__func__);
  const auto [value, lender] = take_back(*loan);
  const std::size_t lent = value->header().length;
  if (len > lent || !lender->node->is_open()) {
    value->release();
    if (len <= lent) return to_c(lender->node->refuse());
    return to_c(
        fail(status_t::invalid_argument, "cannot publish %zu bytes of a loan of %zu", len, lent));
  }
  value->narrow(0, wire::header_t::of(wire::type_t::value, len));
  if (value->is_scattered()) [[unlikely]] {
    return send_any(*lender, graph::value_ref_t::adopt(value));
  }
  return send(*lender, value);
}

void tracer_loan_drop(tracer_loan_t** loan) {
  if (loan && *loan) take_back(*loan).value->release();
}
