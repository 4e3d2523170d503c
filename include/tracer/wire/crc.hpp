#pragma once

#include <cstdint>
#include <tracer/mem/bytes.hpp>

namespace tr::wire {

/// CRC-32C of `bytes`, continuing from the CRC of what came before them.
std::uint32_t crc32c(bytes_t bytes, std::uint32_t before = 0) noexcept;

/// CRC-16/CCITT-FALSE, likewise.
std::uint16_t crc16(bytes_t bytes, std::uint16_t before = 0xFFFF) noexcept;

}  // namespace tr::wire
