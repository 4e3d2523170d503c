#include <isa-l/crc.h>

#include <algorithm>
#include <tracer/wire/crc.hpp>

namespace tr::wire {

std::uint32_t crc32c(bytes_t bytes, std::uint32_t before) noexcept {
  constexpr std::size_t kMaxPiece = std::size_t{1} << 30;  // ISA-L takes an int
  std::uint32_t crc = ~before;
  while (!bytes.empty()) {
    const std::size_t size = std::min(bytes.size(), kMaxPiece);
    auto* data = reinterpret_cast<unsigned char*>(const_cast<std::byte*>(bytes.data()));
    crc = crc32_iscsi(data, static_cast<int>(size), crc);
    bytes = bytes.subspan(size);
  }
  return ~crc;
}

}  // namespace tr::wire
