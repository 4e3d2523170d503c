#pragma once

#include <tracer/mem/bytes.hpp>

// Consistent overhead byte stuffing, which keeps zeros out of a packet so that they can delimit it.
// Each zero, and a new first byte, becomes the distance to the next zero or to the end.
namespace tr::net::cobs {

/// Up to this size the overhead is exactly one byte, and nothing here handles more.
inline constexpr std::size_t kMaxBytes = 253;

/// Encodes the bytes after `packet[0]` in place.
inline void encode(mut_bytes_t packet) noexcept {
  std::size_t next_zero = packet.size();
  for (std::size_t at = packet.size(); at-- != 0;) {
    if (at != 0 && packet[at] != std::byte{}) continue;
    packet[at] = static_cast<std::byte>(next_zero - at);
    next_zero = at;
  }
}

/// Decodes packets as their bytes arrive.
class decoder_t {
 public:
  /// Takes a byte that is not the delimiter. `out` stays the same for all of a packet.
  void take(std::byte byte, mut_bytes_t out) noexcept {
    const bool is_code = until_code_ == 0;
    until_code_ = (is_code ? static_cast<std::size_t>(byte) : until_code_) - 1;
    if (taken_ != 0 && taken_ <= out.size()) out[taken_ - 1] = is_code ? std::byte{} : byte;
    if (taken_ <= out.size() + 1) ++taken_;
  }

  /// At the delimiter: the packet, or nothing if it was cut short or did not fit.
  [[nodiscard]] bytes_t finish(mut_bytes_t out) noexcept {
    const bool is_whole = until_code_ == 0 && taken_ != 0 && taken_ - 1 <= out.size();
    const bytes_t packet = out.first(is_whole ? taken_ - 1 : 0);
    *this = {};
    return packet;
  }

 private:
  std::size_t taken_ = 0;
  std::size_t until_code_ = 0;
};

}  // namespace tr::net::cobs
