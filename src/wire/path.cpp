#include <algorithm>
#include <bit>
#include <tracer/wire/path.hpp>

namespace tr::wire {
namespace {

bool is_utf8(bytes_t text) noexcept {
  constexpr std::array<std::uint32_t, 5> kSmallest{0, 0, 0x80, 0x800, 0x10000};
  for (std::size_t at = 0; at < text.size();) {
    const auto lead = static_cast<std::uint8_t>(text[at++]);
    const auto length = static_cast<std::size_t>(std::countl_one(lead));
    if (length == 0) continue;
    if (length == 1 || length > 4 || length - 1 > text.size() - at) return false;
    std::uint32_t point = lead & (0x7FU >> length);
    for (std::size_t more = 1; more < length; ++more) {
      const auto next = static_cast<std::uint8_t>(text[at++]);
      if ((next & 0xC0) != 0x80) return false;
      point = (point << 6) | (next & 0x3FU);
    }
    if (point < kSmallest[length] || point > 0x10FFFF || point >> 11 == 0xD800 >> 11) return false;
  }
  return true;
}

// NUL too, since paths are also C strings.
bool is_barred(char c) noexcept {
  return c == '/' || c == ':' || c == '.' || c == '[' || c == ']' || c == '*' || c == '?' || c == 0;
}

}  // namespace

const char* describe(path_fault_t fault) noexcept {
  // clang-format off
  switch (fault) {
    case path_fault_t::none: return "it is valid";
    case path_fault_t::not_absolute: return "a path starts with /";
    case path_fault_t::empty_segment: return "a segment is empty";
    case path_fault_t::long_segment: return "a segment is longer than 64 bytes";
    case path_fault_t::barred_character: return "a segment cannot hold any of / : . [ ] * ?";
    case path_fault_t::bad_utf8: return "it is not UTF-8";
    case path_fault_t::too_long: return "it has more than 255 segments or 1024 bytes";
    case path_fault_t::overrun: return "a segment runs past its end";
  }
  // clang-format on
  return "";
}

path_fault_t check_segment(bytes_t segment) noexcept {
  if (segment.empty()) return path_fault_t::empty_segment;
  if (segment.size() > kMaxSegmentBytes) return path_fault_t::long_segment;
  if (std::ranges::any_of(as_text(segment), is_barred)) return path_fault_t::barred_character;
  return is_utf8(segment) ? path_fault_t::none : path_fault_t::bad_utf8;
}

path_fault_t check_key(bytes_t key) noexcept {
  if (key.size() > kMaxKeyBytes) return path_fault_t::too_long;
  for (std::size_t segments = 0; !key.empty(); ++segments) {
    if (segments == kMaxSegments) return path_fault_t::too_long;
    if (static_cast<std::size_t>(key.front()) >= key.size()) return path_fault_t::overrun;
    const path_fault_t fault = check_segment(pop_segment(key));
    if (fault != path_fault_t::none) return fault;
  }
  return path_fault_t::none;
}

bytes_t last_segment(bytes_t path) noexcept {
  constexpr std::size_t kEscapeBytes = 3;
  bytes_t last;
  while (!path.empty()) {
    const auto length = static_cast<std::size_t>(path.front());
    if (length == 0 && path.size() < kEscapeBytes) return {};
    const std::size_t record =
        length != 0 ? 1 + length : kEscapeBytes + static_cast<std::size_t>(path[2]);
    if (record > path.size()) return {};
    last = path.subspan(1, length);
    path = path.subspan(record);
  }
  return last;
}

void write_text(bytes_t key, char* text) noexcept {
  if (key.empty()) *text++ = '/';
  while (!key.empty()) {
    *text++ = '/';
    text = std::ranges::copy(as_text(pop_segment(key)), text).out;
  }
  *text = 0;
}

path_fault_t key_t::parse(std::string_view text) noexcept {
  size_ = segments_ = 0;
  if (text.empty() || text.front() != '/') return path_fault_t::not_absolute;
  if (text.starts_with("//")) return path_fault_t::empty_segment;
  while (!text.empty() && text.back() == '/') text.remove_suffix(1);
  while (!text.empty()) {
    text.remove_prefix(1);
    const std::size_t length = std::min(text.find('/'), text.size());
    const path_fault_t fault = push(as_bytes(text).first(length));
    if (fault != path_fault_t::none) return fault;
    text.remove_prefix(length);
  }
  return path_fault_t::none;
}

path_fault_t key_t::push(bytes_t segment) noexcept {
  const path_fault_t fault = check_segment(segment);
  if (fault != path_fault_t::none) return fault;
  if (segments_ == kMaxSegments || segment.size() >= kMaxKeyBytes - size_) {
    return path_fault_t::too_long;
  }
  bytes_[size_] = static_cast<std::byte>(segment.size());
  copy_bytes(&bytes_[size_ + 1], segment);
  size_ += 1 + segment.size();
  ++segments_;
  return path_fault_t::none;
}

path_fault_t key_t::append(bytes_t key) noexcept {
  path_fault_t fault = check_key(key);
  while (fault == path_fault_t::none && !key.empty()) fault = push(pop_segment(key));
  return fault;
}

}  // namespace tr::wire
