#include <tracer/graph/dispatch.hpp>

#include "vertex.hpp"

using namespace tr;
using namespace tr::capi;

namespace {

using graph::delivery_t;
using graph::value_t;

[[gnu::cold]] tracer_status_t refuse(tracer_vertex& vertex, std::size_t size) noexcept {
  node_t& node = *vertex.node;
  if (!node.is_open()) return to_c(node.refuse());
  const std::size_t limit = node.config().limits.max_value;
  if (size <= limit) return to_c(os::out_of_memory());
  return to_c(os::fail(status_t::too_large, "a value of %zu bytes for %s is over the limit of %zu",
                       size, vertex.path_text(), limit));
}

[[gnu::always_inline]] inline value_t* allocate(tracer_vertex& vertex, std::size_t size) noexcept {
  node_t& node = *vertex.node;
  if (!node.is_open() || size > node.config().limits.max_value) return nullptr;
  return value_t::allocate(node.source(), size);
}

bool has_room(tracer_vertex& vertex, std::size_t bytes) noexcept {
  if (!vertex.local) return vertex.remote().peer->outbox.has_room(bytes);
  const graph::section_t section;
  return graph::find_full_edge(*vertex.local, bytes) == nullptr;
}

[[gnu::cold]] status_t name_the_slowest(tracer_vertex& vertex, std::size_t bytes) noexcept {
  const graph::section_t section;
  const graph::edge_t* full = vertex.local ? graph::find_full_edge(*vertex.local, bytes) : nullptr;
  const graph::origin_t* mount = full ? full->peer_mount() : nullptr;
  if (!vertex.local) mount = vertex.remote().peer->mount.get();
  return os::fail(status_t::timeout, "%s is not keeping up with %s",
                  mount ? mount->text() : "a subscription of this node", vertex.path_text());
}

[[gnu::noinline]] status_t wait_for_room(tracer_vertex& vertex, std::size_t bytes) noexcept {
  if (has_room(vertex, bytes)) return status_t::ok;
  const status_t status = vertex.node->wait(node_t::kGeneral, os::deadline_after(vertex.wait_ns),
                                            [&] { return has_room(vertex, bytes); });
  return status == status_t::timeout ? name_the_slowest(vertex, bytes) : status;
}

[[gnu::noinline]] status_t write_remote(tracer_vertex& vertex, const value_t* value,
                                        std::uint8_t traits) noexcept {
  const auto owned = graph::value_ref_t::adopt(value);
  net::peer_t& peer = *vertex.remote().peer;
  delivery_t delivery(*value, *vertex.remote().path, traits);
  const status_t status = peer.outbox.write(delivery);
  if (status == status_t::link_down) return vertex.node->explain_link_down(peer);
  if (status != status_t::too_large) return status;
  return os::fail(status, "a value of %zu bytes for %s does not fit in its link's frame of %zu",
                  delivery.size, vertex.path_text(), peer.max_frame);
}

// Consumes the value. A callback may close the handle, so it is not touched once they run.
[[gnu::always_inline]] inline tracer_status_t send(tracer_vertex& vertex,
                                                   const value_t* value) noexcept {
  std::uint8_t traits = 0;
  if (vertex.wait_ns != 0) {
    if (const status_t status = wait_for_room(vertex, value->footprint()); failed(status)) {
      value->release();
      return to_c(status);
    }
    traits = delivery_t::kMustQueue;
  }
  if (!vertex.local) return to_c(write_remote(vertex, value, traits));
  delivery_t delivery(*value, *vertex.local, traits);
  graph::publish(*vertex.local, delivery);
  return delivery.lagged ? TRACER_LAGGED : TRACER_OK;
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

tracer_status_t tracer_loan(tracer_vertex_t* vertex, size_t len, tracer_loan_t** out,
                            tracer_mut_span_t* span) {
  if (out) *out = nullptr;
  if (!vertex || !out || !span) return null_argument(__func__);
  value_t* value = allocate(*vertex, len);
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
  const std::size_t lent = value->payload().size();
  if (len > lent || !lender->node->is_open()) {
    value->release();
    if (len <= lent) return to_c(lender->node->refuse());
    return to_c(os::fail(status_t::invalid_argument, "cannot publish %zu bytes of a loan of %zu",
                         len, lent));
  }
  value->narrow(0, wire::header_t::of(wire::type_t::value, len));
  return send(*lender, value);
}

void tracer_loan_drop(tracer_loan_t** loan) {
  if (loan && *loan) take_back(*loan).value->release();
}
