#pragma once

#include <cstdint>

namespace tr::tools {

/// What tells one value from the next in a stream of bytes.
enum class framing_t : std::uint8_t {
  line,
  nul,
  length,  // a little-endian u32 before each
  none,
};

}  // namespace tr::tools
