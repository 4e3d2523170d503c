#include <algorithm>
#include <tracer/wire/static_key.hpp>

namespace tr::wire {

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

path_fault_t check_segment(bytes_t segment) noexcept { return segment_fault(as_text(segment)); }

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
  return split(text, [&](std::string_view segment) { return push(as_bytes(segment)); });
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
