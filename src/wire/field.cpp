#include <tracer/wire/field.hpp>

namespace tr::wire {
namespace {

constexpr std::uint8_t kElementMode = 1;
constexpr std::uint8_t kWildcardMode = 2;
using mode_t = level_t::mode_t;

// With two VALUEs after a name, the index comes first.
bool read_mode(level_t& level, const tlv_t& first, const tlv_t& second) noexcept {
  const std::uint64_t mode = load_any((second ? second : first).body());
  if (mode > kWildcardMode) return false;
  if (mode == kWildcardMode) {
    level.mode = mode_t::wildcard;
  } else if (second) {
    const std::uint64_t index = load_any(first.body());
    if (index > UINT16_MAX) return false;
    level.mode = mode_t::indexed;
    level.index = static_cast<std::uint16_t>(index);
  } else if (mode == kElementMode) {
    level.mode = mode_t::append;
  }
  return true;
}

}  // namespace

result_t<field_t> field_t::parse(const tlv_t& field) noexcept {
  const auto invalid = std::unexpected(status_t::invalid_path);
  if (field && !field.is_structured() && field.header.length != 0) return invalid;
  field_t parsed;
  reader_t children(field);
  for (tlv_t child = children.next(); child;) {
    if (!child.is(type_t::name) || parsed.count_ == kMaxLevels) return invalid;
    level_t& level = parsed.levels_[parsed.count_++];
    level.name = as_text(child.body());
    std::array<tlv_t, 2> numbers;
    child = children.next();
    for (tlv_t& number : numbers) {
      if (child.is(type_t::value)) number = std::exchange(child, children.next());
    }
    if (!read_mode(level, numbers[0], numbers[1])) return invalid;
    if (level.mode == mode_t::wildcard && parsed.levels_[0].name != "subscribers") return invalid;
  }
  return parsed;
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
