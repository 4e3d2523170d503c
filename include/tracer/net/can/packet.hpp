#pragma once

#include <array>
#include <cstdint>
#include <tracer/mem/bytes.hpp>

// What goes on a CAN bus; docs/can.md specifies it. A packet is one CAN frame, and a frame is the
// protocol's, which travels as an advertise and then slices.
namespace tr::net::can {

using number_t = std::uint16_t;
inline constexpr number_t kLastNode = 8191;
inline constexpr number_t kEveryone = 0xFFFF;
inline constexpr std::uint8_t kLastVersion = 15;
inline constexpr std::size_t kLastEndpoint = 4095;
inline constexpr std::size_t kClassicBytes = 8;
inline constexpr std::size_t kFdBytes = 64;

/// An extended data frame. A driver passes on no other kind.
struct packet_t {
  static constexpr unsigned kVersionShift = 25;
  static constexpr unsigned kNodeShift = 12;

  [[nodiscard]] bytes_t bytes() const noexcept { return {data.data(), size}; }
  [[nodiscard]] std::uint32_t version() const noexcept { return id >> kVersionShift; }
  [[nodiscard]] number_t node() const noexcept { return (id >> kNodeShift) & kLastNode; }
  [[nodiscard]] std::uint16_t endpoint() const noexcept { return id & kLastEndpoint; }

  std::uint32_t id;
  std::uint8_t size;
  bool is_fd;
  std::array<std::byte, kFdBytes> data;
};

/// A node, as it appears on its bus.
struct identity_t {
  [[nodiscard]] std::uint32_t id(std::size_t endpoint) const noexcept {
    return std::uint32_t{version} << packet_t::kVersionShift |
           std::uint32_t{node} << packet_t::kNodeShift | static_cast<std::uint32_t>(endpoint);
  }
  [[nodiscard]] std::size_t slice_bytes() const noexcept {
    return sends_fd ? kFdBytes : kClassicBytes;
  }
  [[nodiscard]] std::size_t max_frame() const noexcept { return kLastEndpoint * slice_bytes(); }
  bool operator==(const identity_t&) const = default;

  number_t node = 0;
  std::uint8_t version = 0;
  bool sends_fd = false;
};

constexpr std::size_t slices_for(std::size_t size, std::size_t slice_bytes) noexcept {
  return (size + slice_bytes - 1) / slice_bytes;
}

/// Announces a frame's slices or, with none, is a hello. The sender's name follows it.
struct advertise_t {
  static constexpr std::size_t kBytes = 18;
  static constexpr std::size_t kMaxNameBytes = 1024;

  /// Whether an advertise can begin with these bytes.
  [[nodiscard]] static bool may_begin(bytes_t bytes) noexcept;
  /// Whether the packet looks like the first of one.
  [[nodiscard]] static bool starts(const packet_t& packet) noexcept;
  [[nodiscard]] static advertise_t read(const std::byte* from) noexcept;
  std::byte* write(std::byte* to) const noexcept;

  /// Whether its parts agree, and name the sender of `packet`.
  [[nodiscard]] bool is_valid_in(const packet_t& packet) const noexcept;
  [[nodiscard]] std::uint16_t first() const noexcept { return first_id & kLastEndpoint; }
  /// The size of every slice but the last.
  [[nodiscard]] std::size_t slice_bytes() const noexcept {
    return slices_for(length, kClassicBytes) == slices ? kClassicBytes : kFdBytes;
  }

  std::uint32_t first_id = 0;
  std::uint32_t length = 0;
  std::uint16_t slices = 0;
  number_t target = kEveryone;
  std::uint16_t name_size = 0;
};

}  // namespace tr::net::can
