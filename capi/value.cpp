#include <tracer/graph/recent.hpp>
#include <tracer/wire/grammar.hpp>

#include "support.hpp"

using namespace tr;
using namespace tr::capi;

namespace {

status_t check_frame(bytes_t frame, mem::block_source_t& source) noexcept {
  const status_t status = wire::check_tree(frame, source);
  return failed(status) ? fail(status, "not one whole TLV: %s", status_name(status)) : status;
}

}  // namespace

result_t<graph::value_ref_t> capi::make_value(node_t& node, wire::type_t type, bytes_t payload,
                                              std::uint8_t options) noexcept {
  const std::size_t limit = node.limits().max_value;
  if (payload.size() > limit) {
    return std::unexpected(fail(status_t::too_large,
                                "a value of %zu bytes is over the limit of %zu", payload.size(),
                                limit));
  }
  const auto header = wire::header_t::of(type, payload.size(), options);
  const graph::value_t* value = graph::value_t::copy(node.source(), header, payload);
  if (!value) return std::unexpected(out_of_memory());
  return graph::value_ref_t::adopt(value);
}

result_t<graph::value_ref_t> capi::make_value(node_t& node, bytes_t frame) noexcept {
  if (const status_t status = check_frame(frame, node.source()); failed(status)) {
    return std::unexpected(status);
  }
  const wire::tlv_t tlv = wire::reader_t(frame).next();
  return make_value(node, tlv.header.type, tlv.body(), tlv.header.stripped().options);
}

tracer_status_t tracer_value_new(tracer_node_t* handle, const void* data, size_t len,
                                 const tracer_value_t** out) {
  if (out) *out = nullptr;
  if (!handle || (!data && len != 0) || !out) return null_argument(__func__);
  return with_node(handle, [&](node_t& node) {
    return give(make_value(node, wire::type_t::value, bytes_at(data, len)), out);
  });
}

tracer_status_t tracer_value_from_tlv(tracer_node_t* handle, const void* frame, size_t len,
                                      const tracer_value_t** out) {
  if (out) *out = nullptr;
  if (!handle || (!frame && len != 0) || !out) return null_argument(__func__);
  return with_node(handle,
                   [&](node_t& node) { return give(make_value(node, bytes_at(frame, len)), out); });
}

tracer_span_t tracer_value_bytes(const tracer_value_t* value) {
  const bytes_t payload = value ? from_c(value).payload() : bytes_t();
  return {payload.data(), payload.size()};
}

uint8_t tracer_value_type(const tracer_value_t* value) {
  return value ? static_cast<uint8_t>(from_c(value).header().type) : 0;
}

void tracer_value_retain(const tracer_value_t* value) {
  if (value) from_c(value).retain();
}

void tracer_value_release(const tracer_value_t* value) {
  if (value) graph::recent_t::release(from_c(value));
}

tracer_status_t tracer_tlv_check(const void* frame, size_t len) {
  if (!frame && len != 0) return null_argument(__func__);
  return to_c(check_frame(bytes_at(frame, len), usual_source()));
}
