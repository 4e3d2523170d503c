#pragma once

#include <algorithm>
#include <cstdint>
#include <tracer/wire/endian.hpp>

namespace tr::wire {

/// Any other non-zero byte is a valid type too, carried as data.
enum class type_t : std::uint8_t {
  value = 0x01,
  name = 0x02,
  description = 0x03,
  subscriber = 0x04,
  path = 0x06,
  point = 0x07,
  error = 0x08,
  status = 0x09,
  acl = 0x0A,
  settings = 0x0B,
  time = 0x0C,
  spec = 0x0E,
  fwd = 0x0F,
  field = 0x10,
  path_ref = 0x14,
  path_ref_reverse = 0x15,
  batch = 0x80,
};

namespace opt {
inline constexpr std::uint8_t kStructured = 0x40;
inline constexpr std::uint8_t kTimestamp = 0x20;
inline constexpr std::uint8_t kCrc = 0x10;
inline constexpr std::uint8_t kLongLength = 0x08;
inline constexpr std::uint8_t kShortCrc = 0x04;
inline constexpr std::uint8_t kRelativeTime = 0x02;
inline constexpr std::uint8_t kReserved = 0x81;
}  // namespace opt

inline constexpr std::size_t kMinHeaderBytes = 4;
inline constexpr std::size_t kMaxHeaderBytes = 6;

struct header_t {
  type_t type;
  std::uint8_t options;
  std::uint32_t length;

  /// The header that a sender gives a new body: the short length where it fits.
  static constexpr header_t of(type_t type, std::size_t length, std::uint8_t options = 0) noexcept {
    return {type, static_cast<std::uint8_t>(options | (length > 0xFFFF ? opt::kLongLength : 0)),
            static_cast<std::uint32_t>(length)};
  }

  [[nodiscard]] constexpr bool has(std::uint8_t bits) const noexcept {
    return (options & bits) != 0;
  }
  [[nodiscard]] constexpr std::size_t size() const noexcept {
    return has(opt::kLongLength) ? kMaxHeaderBytes : kMinHeaderBytes;
  }
  [[nodiscard]] constexpr std::size_t timestamp_size() const noexcept {
    if (!has(opt::kTimestamp)) return 0;
    return has(opt::kRelativeTime) ? 4 : 8;
  }
  [[nodiscard]] constexpr std::size_t crc_size() const noexcept {
    if (!has(opt::kCrc)) return 0;
    return has(opt::kShortCrc) ? 2 : 4;
  }
  /// Header, body and trailer. On a 32-bit target it stops short of wrapping, at more than fits.
  [[nodiscard]] constexpr std::size_t total_size() const noexcept {
    constexpr std::size_t kLongest = SIZE_MAX - 32;
    const std::size_t bare = std::min<std::size_t>(length, kLongest) + size();
    return has(opt::kTimestamp | opt::kCrc) ? bare + timestamp_size() + crc_size() : bare;
  }
  /// The same body with no trailer, as it is stored.
  [[nodiscard]] constexpr header_t stripped() const noexcept {
    return {type, static_cast<std::uint8_t>(options & (opt::kStructured | opt::kLongLength)),
            length};
  }

  /// Writes `size()` bytes and returns their end.
  std::byte* write(std::byte* to) const noexcept {
    to = store(store(to, static_cast<std::uint8_t>(type)), options);
    return has(opt::kLongLength) ? store(to, length)
                                 : store(to, static_cast<std::uint16_t>(length));
  }

  bool operator==(const header_t&) const = default;
};

}  // namespace tr::wire
