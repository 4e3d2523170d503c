#pragma once

#include <cstdint>
#include <expected>

namespace tr {

/// Negative is failure: minus the protocol's error code, or ours from -0x100.
enum class status_t : std::int32_t {  // NOLINT(performance-enum-size): it is the C API's type
  ok = 0,
  lagged = 1,
  frame_truncated = -0x01,
  frame_invalid = -0x02,
  crc_fail = -0x03,
  too_deep = -0x10,
  not_found = -0x20,
  invalid_path = -0x21,
  in_use = -0x22,
  type_mismatch = -0x30,
  no_such_field = -0x31,
  backpressure = -0x40,
  timeout = -0x41,
  gap = -0x42,
  denied = -0x50,
  link_down = -0x60,
  version_mismatch = -0x70,
  closed = -0x100,
  would_block = -0x101,
  invalid_argument = -0x102,
  too_large = -0x103,
  system = -0x104,
  remote = -0x105,
};

template <class T>
using result_t = std::expected<T, status_t>;

constexpr bool failed(status_t status) noexcept { return status < status_t::ok; }

/// The protocol's name for `status`, without its `tr::`, or null if it has none.
const char* status_name(status_t status) noexcept;

}  // namespace tr
