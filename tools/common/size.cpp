#include "common/size.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <cstdio>

#include "common/bad_data.hpp"
#include "common/text.hpp"

namespace tr::tools {
namespace {

struct unit_t {
  const char* name;
  double bytes;
};
constexpr std::array<unit_t, 5> kBinaryUnits{
    {{"B", 1}, {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40}}};
constexpr std::array<unit_t, 5> kDecimalUnits{
    {{"", 1}, {"kB", 1e3}, {"MB", 1e6}, {"GB", 1e9}, {"TB", 1e12}}};

}  // namespace

std::uint64_t parse_size(std::string_view text) {
  text = trim(text);
  double number = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), number);
  for (const auto& units : {kBinaryUnits, kDecimalUnits}) {
    for (const unit_t& unit : units) {
      if (error != std::errc() || !same_word(trim({rest, text.end()}), unit.name)) continue;
      const double bytes = number * unit.bytes;
      const bool splits_a_byte =
          unit.bytes == 1 && std::string_view(text.begin(), rest).contains('.');
      if (bytes >= 1 && bytes <= 0x1p60 && !splits_a_byte) return std::llround(bytes);
    }
  }
  throw bad_data_t(excerpt(text) + " is not a size above zero, such as 4096 or \"64MiB\"");
}

std::string format_size(std::uint64_t bytes) {
  const unit_t* unit = kBinaryUnits.data();
  while (unit != &kBinaryUnits.back() && static_cast<double>(bytes) >= unit[1].bytes) ++unit;
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.*f %s", unit->bytes == 1 ? 0 : 1,
                static_cast<double>(bytes) / unit->bytes, unit->name);
  return text.data();
}

}  // namespace tr::tools
