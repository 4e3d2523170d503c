#include <tracer/wire/crc.hpp>

// The small CRC-32C, for targets with no library of their own.
namespace tr::wire {

std::uint32_t crc32c(bytes_t bytes, std::uint32_t before) noexcept {
  constexpr std::uint32_t kReflectedPolynomial = 0x82F63B78;
  std::uint32_t crc = ~before;
  for (const std::byte byte : bytes) {
    crc ^= static_cast<std::uint8_t>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) * kReflectedPolynomial);
  }
  return ~crc;
}

}  // namespace tr::wire
