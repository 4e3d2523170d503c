#include <tracer/wire/status.hpp>

namespace tr {

const char* status_name(status_t status) noexcept {
  // clang-format off
  switch (status) {
    case status_t::ok: return "ok";
    case status_t::lagged: return "lagged";
    case status_t::frame_truncated: return "frame::truncated";
    case status_t::frame_invalid: return "frame::invalid";
    case status_t::crc_fail: return "frame::crc_fail";
    case status_t::too_deep: return "tlv::nesting_too_deep";
    case status_t::not_found: return "path::not_found";
    case status_t::invalid_path: return "path::invalid";
    case status_t::in_use: return "path::in_use";
    case status_t::type_mismatch: return "schema::type_mismatch";
    case status_t::no_such_field: return "schema::not_found";
    case status_t::backpressure: return "flow::backpressure";
    case status_t::timeout: return "flow::timeout";
    case status_t::gap: return "flow::address_shift_gap";
    case status_t::denied: return "access::denied";
    case status_t::link_down: return "transport::down";
    case status_t::version_mismatch: return "version::mismatch";
    case status_t::closed: return "closed";
    case status_t::would_block: return "would_block";
    case status_t::invalid_argument: return "invalid_argument";
    case status_t::too_large: return "too_large";
    case status_t::system: return "system";
    case status_t::remote: return "remote";
  }
  // clang-format on
  return nullptr;
}

}  // namespace tr
