#include <tracer/wire/crc.hpp>

namespace tr::wire {

std::uint16_t crc16(bytes_t bytes, std::uint16_t before) noexcept {
  unsigned crc = before;
  for (const std::byte byte : bytes) {
    // Eight steps of x^16 + x^12 + x^5 + 1 at once, with no table.
    unsigned top = ((crc >> 8) ^ static_cast<unsigned>(byte)) & 0xFF;
    top ^= top >> 4;
    crc = (crc << 8) ^ (top << 12) ^ (top << 5) ^ top;
  }
  return static_cast<std::uint16_t>(crc);
}

}  // namespace tr::wire
