#pragma once

#include <algorithm>
#include <tracer/wire/path.hpp>

// The rules for a path's text, in a form that the compiler can apply too.
namespace tr::wire {

/// By the length of its encoding.
inline constexpr std::array<std::uint32_t, 5> kSmallestPoint{0, 0, 0x80, 0x800, 0x10000};

constexpr bool is_utf8(std::string_view text) noexcept {
  for (std::size_t at = 0; at < text.size();) {
    const auto lead = static_cast<std::uint8_t>(text[at++]);
    std::size_t length = 0;
    while (((lead << length) & 0x80) != 0) ++length;
    if (length == 0) continue;
    if (length == 1 || length > 4 || length - 1 > text.size() - at) return false;
    std::uint32_t point = lead & (0x7FU >> length);
    for (std::size_t more = 1; more < length; ++more) {
      const auto next = static_cast<std::uint8_t>(text[at++]);
      if ((next & 0xC0) != 0x80) return false;
      point = (point << 6) | (next & 0x3FU);
    }
    if (point < kSmallestPoint[length] || point > 0x10FFFF || point >> 11 == 0xD800 >> 11)
      return false;
  }
  return true;
}

// NUL too, since paths are also C strings.
constexpr bool is_barred(char c) noexcept {
  return c == '/' || c == ':' || c == '.' || c == '[' || c == ']' || c == '*' || c == '?' || c == 0;
}

constexpr path_fault_t segment_fault(std::string_view segment) noexcept {
  if (segment.empty()) return path_fault_t::empty_segment;
  if (segment.size() > kMaxSegmentBytes) return path_fault_t::long_segment;
  if (std::ranges::any_of(segment, is_barred)) return path_fault_t::barred_character;
  return is_utf8(segment) ? path_fault_t::none : path_fault_t::bad_utf8;
}

/// Gives each segment of a text path to `take`, up to the first fault.
template <class Take>
constexpr path_fault_t split(std::string_view text, Take take) noexcept {
  if (text.empty() || text.front() != '/') return path_fault_t::not_absolute;
  if (text.starts_with("//")) return path_fault_t::empty_segment;
  while (!text.empty() && text.back() == '/') text.remove_suffix(1);
  while (!text.empty()) {
    text.remove_prefix(1);
    const std::size_t length = std::min(text.find('/'), text.size());
    const path_fault_t fault = take(std::string_view(text.begin(), length));
    if (fault != path_fault_t::none) return fault;
    text.remove_prefix(length);
  }
  return path_fault_t::none;
}

/// A key that is encoded and checked by the compiler, and so lies in flash:
/// `static constexpr static_key_t kTemp("/sensor/temp")`. A bad path does not compile.
template <std::size_t kTextBytes>
class static_key_t {
 public:
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): it takes a string literal's size
  explicit consteval static_key_t(const char (&text)[kTextBytes]) noexcept {
    std::size_t segments = 0;
    const path_fault_t fault = split({text, kTextBytes - 1}, [&](std::string_view segment) {
      bytes_[size_++] = static_cast<std::byte>(segment.size());
      for (const char c : segment) bytes_[size_++] = static_cast<std::byte>(c);
      const bool fits = size_ <= kMaxKeyBytes && ++segments <= kMaxSegments;
      return fits ? segment_fault(segment) : path_fault_t::too_long;
    });
    if (fault != path_fault_t::none) the_path_is_invalid();
  }

  [[nodiscard]] constexpr bytes_t bytes() const noexcept { return {bytes_.data(), size_}; }

 private:
  /// Never defined: the compiler's error names it.
  static void the_path_is_invalid() noexcept;

  std::array<std::byte, kTextBytes - 1> bytes_{};
  std::uint16_t size_ = 0;
};

}  // namespace tr::wire
