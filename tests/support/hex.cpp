#include "support/hex.hpp"

#include <charconv>

namespace tr::test {

std::string hex(std::string_view digits) {
  std::string packed(digits);
  std::erase(packed, ' ');
  std::string bytes;
  for (std::size_t at = 0; at < packed.size(); at += 2) {
    const char* pair = &packed[at];
    std::uint8_t byte = 0;
    if (std::from_chars(pair, pair + 2, byte, 16).ptr != pair + 2) fail_with("not hex: " + packed);
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

std::string to_hex(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string digits;
  for (const char byte : bytes) {
    digits += kDigits[static_cast<std::uint8_t>(byte) >> 4];
    digits += kDigits[byte & 0xF];
  }
  return digits;
}

}  // namespace tr::test
