#include <tracer/wire/grammar.hpp>

#include "support.hpp"

using namespace tr;
using namespace tr::capi;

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
  if (value) from_c(value).release();
}

tracer_status_t tracer_tlv_check(const void* frame, size_t len) {
  if (!frame && len != 0) return null_argument(__func__);
  const status_t status =
      wire::check_tree({static_cast<const std::byte*>(frame), len}, os::block_cache);
  return to_c(failed(status) ? os::fail(status, "not one whole TLV: %s", status_name(status))
                             : status);
}
