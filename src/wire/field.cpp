#include <tracer/wire/field.hpp>

namespace tr::wire {
namespace {

constexpr std::uint8_t kElementMode = 1;
constexpr std::uint8_t kWildcardMode = 2;
using mode_t = level_t::mode_t;

// As `load_any`, but anything past an index's range is just past it.
std::uint32_t small_number(const tlv_t& value) noexcept {
  constexpr std::uint32_t kTooLarge = 0x10000;
  const bytes_t bytes = value.body();
  std::uint32_t number = 0;
  for (std::size_t at = std::min<std::size_t>(bytes.size(), 8); at-- != 0;) {
    number = std::min((number << 8) | static_cast<std::uint8_t>(bytes[at]), kTooLarge);
  }
  return number;
}

// With two VALUEs after a name, the index comes first.
bool read_mode(level_t& level, std::size_t numbers, std::uint32_t index,
               std::uint32_t mode) noexcept {
  if (mode == kWildcardMode) {
    level.mode = mode_t::wildcard;
  } else if (numbers == 2) {
    if (index > UINT16_MAX) return false;
    level.mode = mode_t::indexed;
    level.index = static_cast<std::uint16_t>(index);
  } else if (mode == kElementMode) {
    level.mode = mode_t::append;
  }
  return mode <= kWildcardMode;
}

}  // namespace

bool field_t::read(const tlv_t& field) noexcept {
  if (!field.is_structured()) return field.header.length == 0;
  reader_t children(field);
  for (tlv_t child = children.next(); child;) {
    if (!child.is(type_t::name) || count_ == kMaxLevels) return false;
    level_t& level = levels_[count_++];
    level.name = as_text(child.body());
    std::size_t numbers = 0;
    std::uint32_t index = 0;
    std::uint32_t mode = 0;
    for (; (child = children.next()).is(type_t::value) && numbers < 2; ++numbers) {
      index = std::exchange(mode, small_number(child));
    }
    if (!read_mode(level, numbers, index, mode)) return false;
    if (level.mode == mode_t::wildcard && levels_[0].name != "subscribers") return false;
  }
  return true;
}

void write_field(writer_t& out, std::span<const level_t> levels) noexcept {
  out.nest(type_t::field, [&] {
    for (const level_t& level : levels) {
      out.name(level.name);
      if (level.mode == mode_t::indexed) out.number(std::uint32_t{level.index});
      if (level.mode == mode_t::scalar) continue;
      out.number(level.mode == mode_t::wildcard ? kWildcardMode : kElementMode);
    }
  });
}

}  // namespace tr::wire
