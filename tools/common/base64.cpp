#include "common/base64.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

#include "common/report.hpp"
#include "common/text.hpp"

namespace tr::tools {
namespace {

constexpr std::string_view kAlphabet =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
constexpr std::uint8_t kBlank = 64;
constexpr std::uint8_t kForeign = 65;

constexpr auto kDigits = [] {
  std::array<std::uint8_t, 256> digits{};
  digits.fill(kForeign);
  for (const char c : kBlanks) digits[static_cast<unsigned char>(c)] = kBlank;
  std::uint8_t next = 0;
  for (const char c : kAlphabet) digits[static_cast<unsigned char>(c)] = next++;
  digits['-'] = digits['+'];
  digits['_'] = digits['/'];
  return digits;
}();

}  // namespace

void append_base64(std::string& text, std::string_view bytes) {
  const std::size_t start = text.size();
  text.append((bytes.size() + 2) / 3 * 4, '=');
  char* out = text.data() + start;
  for (std::size_t at = 0; at < bytes.size(); at += 3, out += 4) {
    const std::size_t count = std::min<std::size_t>(3, bytes.size() - at);
    std::uint32_t group = 0;
    for (std::size_t i = 0; i < count; ++i) {
      group |= std::uint32_t{static_cast<unsigned char>(bytes[at + i])} << (16 - 8 * i);
    }
    for (std::size_t i = 0; i <= count; ++i) out[i] = kAlphabet[(group >> (18 - 6 * i)) & 63];
  }
}

void append_from_base64(std::string& bytes, std::string_view text) {
  std::string_view digits = trim(text);
  for (int padding = 0; padding < 2 && digits.ends_with('='); ++padding) {
    digits = trim(digits.substr(0, digits.size() - 1));
  }
  std::uint32_t pending = 0;
  int pending_bits = 0;
  for (const char& c : digits) {
    const std::uint8_t digit = kDigits[static_cast<unsigned char>(c)];
    if (digit == kBlank) continue;
    if (digit == kForeign) {
      throw bad_data_t(fmt::format("{} is not base64: it has {}", excerpt(text), excerpt({&c, 1})));
    }
    pending = (pending << 6) | digit;
    pending_bits += 6;
    if (pending_bits < 8) continue;
    pending_bits -= 8;
    bytes += static_cast<char>(pending >> pending_bits);
  }
  if (pending_bits == 6) {
    throw bad_data_t(fmt::format("{} is not base64: it is cut short", excerpt(text)));
  }
}

}  // namespace tr::tools
