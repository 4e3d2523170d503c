#include <tracer/net/can/greeting.hpp>

namespace tr::net::can {
namespace {

constexpr std::string_view kDigits = "0123456789abcdef";
constexpr std::byte kMark{'~'};
constexpr unsigned kNumberBits = 24;

}  // namespace

std::optional<greeting_t> greeting_t::parse(const text_t& text) noexcept {
  if (text[0] != kMark) return std::nullopt;
  std::uint64_t both = 0;
  for (const char digit : as_text(bytes_t(text).subspan(1))) {
    const std::size_t value = kDigits.find(digit);
    if (value == std::string_view::npos) return std::nullopt;
    both = both << 4 | value;
  }
  return greeting_t{static_cast<std::uint32_t>(both >> kNumberBits),
                    static_cast<std::uint32_t>(both & kLastNumber)};
}

greeting_t::text_t greeting_t::text() const noexcept {
  text_t text{kMark};
  std::uint64_t both = std::uint64_t{mine} << kNumberBits | yours;
  for (std::size_t at = text.size() - 1; at != 0; --at, both >>= 4) {
    text[at] = static_cast<std::byte>(kDigits[both & 0xF]);
  }
  return text;
}

acquaintance_t::verdict_t acquaintance_t::hear(greeting_t heard) noexcept {
  const bool knows_us = heard.yours == numbers_.mine;
  if (heard.mine == 0) return knows_us ? verdict_t::left : verdict_t::nothing;
  if (is_made() && heard.mine != numbers_.yours) return verdict_t::restarted;
  // One that remembers an earlier conversation will start again when it hears our number.
  if (knows_us || heard.yours == 0) numbers_.yours = heard.mine;
  return knows_us ? verdict_t::nothing : verdict_t::answer;
}

}  // namespace tr::net::can
