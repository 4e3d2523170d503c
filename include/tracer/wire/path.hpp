#pragma once

#include <array>
#include <tracer/config.hpp>
#include <tracer/mem/bytes.hpp>

// A key is a path as it travels: each segment after a byte that gives its length. The root's key is
// empty, and an ancestor's key is a prefix of its descendants'.
namespace tr::wire {

inline constexpr std::size_t kMaxSegmentBytes = 64;
inline constexpr std::size_t kMaxSegments = 255;
inline constexpr std::size_t kMaxKeyBytes = config_t::kMaxKeyBytes;

enum class path_fault_t : std::uint8_t {
  none,
  not_absolute,
  empty_segment,
  long_segment,
  barred_character,
  bad_utf8,
  too_long,
  overrun,
};

/// The rule that was broken, for a person.
const char* describe(path_fault_t fault) noexcept;

path_fault_t check_segment(bytes_t segment) noexcept;
path_fault_t check_key(bytes_t key) noexcept;

/// Removes the first segment from a checked key that has one, and returns it.
inline bytes_t pop_segment(bytes_t& key) noexcept {
  const bytes_t segment = key.subspan(1, static_cast<std::size_t>(key.front()));
  key = key.subspan(1 + segment.size());
  return segment;
}

/// The last record of any path, if it is a segment and the path is well formed.
bytes_t last_segment(bytes_t path) noexcept;

/// Writes a checked key as text, with a NUL, into `text_size(key)` bytes.
void write_text(bytes_t key, char* text) noexcept;
inline std::size_t text_size(bytes_t key) noexcept { return key.empty() ? 2 : key.size() + 1; }

/// Room for any key.
class key_t {
 public:
  [[nodiscard]] bytes_t bytes() const noexcept { return {bytes_.data(), size_}; }

  /// Becomes the key of a text path such as "/a/b". Trailing slashes are dropped.
  [[nodiscard]] path_fault_t parse(std::string_view text) noexcept;
  [[nodiscard]] path_fault_t push(bytes_t segment) noexcept;
  /// Adds the segments of another key, checking them.
  [[nodiscard]] path_fault_t append(bytes_t key) noexcept;

 private:
  std::array<std::byte, kMaxKeyBytes> bytes_;
  std::size_t size_ = 0;
  std::size_t segments_ = 0;
};

}  // namespace tr::wire
