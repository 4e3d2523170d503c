#include "common/layout.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <type_traits>

#include "common/base64.hpp"
#include "common/report.hpp"
#include "common/text.hpp"

namespace tr::tools {

struct field_type_t {
  std::string_view name;
  std::size_t size;
  void (*parse)(std::string& bytes, std::string_view word, std::string_view name);
  void (*print)(std::string& text, std::string_view bytes, bool as_json);
};

namespace {

bool remove_prefix(std::string_view& text, std::string_view prefix) noexcept {
  const bool found = same_word(text.substr(0, prefix.size()), prefix);
  if (found) text.remove_prefix(prefix.size());
  return found;
}

template <class T>
T parse_integer(std::string_view word, std::string_view name) {
  using limits_t = std::numeric_limits<T>;
  std::string_view digits = word;
  const bool negative = digits.starts_with('-');
  if (negative || digits.starts_with('+')) digits.remove_prefix(1);
  const int base = remove_prefix(digits, "0x") ? 16 : 10;
  std::uint64_t magnitude = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), magnitude, base);
  // Programs that keep every number as a float write 7 as "7.0".
  const std::string_view rest(end, digits.end());
  const bool whole =
      rest.empty() || (rest[0] == '.' && rest.find_first_not_of('0', 1) == rest.npos);
  const std::uint64_t most = negative ? 0 - static_cast<std::uint64_t>(+limits_t::min())
                                      : static_cast<std::uint64_t>(limits_t::max());
  if (error != std::errc() || !whole || magnitude > most) {
    throw bad_data_t(fmt::format("{} does not fit {}, a whole number from {} to {}", excerpt(word),
                                 name, +limits_t::min(), +limits_t::max()));
  }
  return static_cast<T>(negative ? 0 - magnitude : magnitude);
}

template <class T>
T parse_float(std::string_view word, std::string_view name) {
  const std::size_t plus = word.starts_with('+') && !word.starts_with("+-") ? 1 : 0;
  T number = 0;
  const auto [end, error] = std::from_chars(word.begin() + plus, word.end(), number);
  if (error == std::errc::invalid_argument || end != word.end()) {
    throw bad_data_t(
        fmt::format("{} does not fit {}, a number such as -21.5", excerpt(word), name));
  }
  if (error == std::errc()) return number;
  // Out of range: too small rounds to zero, as any other digits round.
  const double wide = std::strtod(std::string(word).c_str(), nullptr);
  if (std::abs(wide) < 1) return static_cast<T>(wide);
  throw bad_data_t(fmt::format("{} does not fit {}, which ends at {}", excerpt(word), name,
                               std::numeric_limits<T>::max()));
}

template <class T>
void parse_field(std::string& bytes, std::string_view word, std::string_view name) {
  T number = 0;
  if constexpr (std::is_integral_v<T>) {
    number = parse_integer<T>(word, name);
  } else {
    number = parse_float<T>(word, name);
  }
  auto raw = std::bit_cast<std::array<char, sizeof(T)>>(number);
  if constexpr (std::endian::native == std::endian::big) std::ranges::reverse(raw);
  bytes.append(raw.data(), raw.size());
}

template <class T>
void print_field(std::string& text, std::string_view bytes, bool as_json) {
  std::array<char, sizeof(T)> raw{};
  bytes.copy(raw.data(), raw.size());
  if constexpr (std::endian::native == std::endian::big) std::ranges::reverse(raw);
  const T number = std::bit_cast<T>(raw);
  if (as_json && !std::isfinite(number)) {
    text += "null";
    return;
  }
  std::array<char, 32> digits{};
  text.append(digits.data(), fmt::format_to(digits.data(), "{}", +number));
}

template <class T>
constexpr field_type_t field_type(std::string_view name) {
  return {name, sizeof(T), parse_field<T>, print_field<T>};
}

constexpr std::array kFieldTypes{field_type<std::uint8_t>("u8"),   field_type<std::int8_t>("i8"),
                                 field_type<std::uint16_t>("u16"), field_type<std::int16_t>("i16"),
                                 field_type<std::uint32_t>("u32"), field_type<std::int32_t>("i32"),
                                 field_type<std::uint64_t>("u64"), field_type<std::int64_t>("i64"),
                                 field_type<float>("f32"),         field_type<double>("f64")};

/// Calls `visit` with each word, unquoted. A text has one kind of separator, so that a decimal
/// comma beside semicolons or blanks is an error and not two numbers.
void for_each_word(std::string_view text, const auto& visit) {
  std::string_view separators = kBlanks;
  if (text.contains(',')) separators = ",";
  if (text.contains(';')) separators = ";";
  for (text = trim(text);;) {
    const auto end = std::ranges::find_first_of(text, separators);
    std::string_view word = trim({text.begin(), end});
    if (word.size() > 1 && word.starts_with('"') && word.ends_with('"')) {
      word = word.substr(1, word.size() - 2);
    }
    visit(word);
    if (end == text.end() || end + 1 == text.end()) return;
    text = trim({end + 1, text.end()});
  }
}

void append_hex(std::string& text, std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  for (const char c : bytes) {
    text += kDigits[static_cast<unsigned char>(c) >> 4];
    text += kDigits[c & 15];
  }
}

void append_from_hex(std::string& bytes, std::string_view text) {
  for (std::string_view rest = trim(text); !rest.empty();) {
    if (rest.size() > 2 && rest[0] == '0') remove_prefix(rest, "0x");
    std::uint8_t byte = 0;
    const std::string_view pair = rest.substr(0, 2);
    if (pair.size() < 2 || std::from_chars(pair.begin(), pair.end(), byte, 16).ptr != pair.end()) {
      throw bad_data_t(
          fmt::format("{} is not hex, which has two of 0-9 and a-f for each byte", excerpt(rest)));
    }
    bytes += static_cast<char>(byte);
    rest.remove_prefix(2);
    if (rest.starts_with(':') || rest.starts_with(',')) rest.remove_prefix(1);
    rest = trim(rest);
  }
}

}  // namespace

layout_t::layout_t(std::string_view types) : name_(types) {
  if (same_word(types, "hex")) kind_ = kind_t::hex;
  if (same_word(types, "base64")) kind_ = kind_t::base64;
  if (kind_ != kind_t::fields) return;
  for_each_word(types, [&](std::string_view word) {
    const auto* type = std::ranges::find_if(
        kFieldTypes, [&](const field_type_t& known) { return same_word(word, known.name); });
    if (type == kFieldTypes.end()) {
      throw bad_data_t(fmt::format(
          "{} is not a type: use hex, base64, or a list of u8 u16 u32 u64 i8 i16 i32 i64 f32 f64",
          excerpt(word)));
    }
    fields_.push_back(type);
    size_ += type->size;
  });
}

bool layout_t::is_empty_row(std::string_view text) const noexcept {
  return kind_ == kind_t::fields && text.find_first_not_of(" \t\r\n,;") == std::string_view::npos;
}

void layout_t::append_bytes(std::string& bytes, std::string_view text) const {
  if (kind_ == kind_t::hex) append_from_hex(bytes, text);
  if (kind_ == kind_t::base64) append_from_base64(bytes, text);
  if (kind_ == kind_t::fields) parse_fields(bytes, text);
}

void layout_t::append_text(std::string& text, std::string_view bytes) const {
  if (kind_ == kind_t::hex) append_hex(text, bytes);
  if (kind_ == kind_t::base64) append_base64(text, bytes);
  if (kind_ == kind_t::fields) print_fields(text, bytes, false);
}

void layout_t::append_json(std::string& json, std::string_view bytes) const {
  if (kind_ != kind_t::fields) {
    json += '"';
    append_text(json, bytes);
    json += '"';
    return;
  }
  if (fields_.size() > 1) json += '[';
  print_fields(json, bytes, true);
  if (fields_.size() > 1) json += ']';
}

void layout_t::parse_fields(std::string& bytes, std::string_view text) const {
  std::size_t count = 0;
  for_each_word(text, [&](std::string_view word) {
    if (count < fields_.size()) fields_[count]->parse(bytes, word, fields_[count]->name);
    ++count;
  });
  if (count == fields_.size()) return;
  const bool maybe_decimal_comma = count > fields_.size() && text.contains(',');
  throw bad_data_t(fmt::format("{} has {} field{}, but --as {} takes {}{}", excerpt(text), count,
                               count == 1 ? "" : "s", name_, fields_.size(),
                               maybe_decimal_comma ? "; write decimals with a point" : ""));
}

void layout_t::print_fields(std::string& text, std::string_view bytes, bool as_json) const {
  if (bytes.size() != size_) {
    throw bad_data_t(fmt::format("it has {} bytes, but --as {} takes {}; --as hex shows any value",
                                 bytes.size(), name_, size_));
  }
  for (const field_type_t* field : fields_) {
    field->print(text, bytes, as_json);
    bytes.remove_prefix(field->size);
    if (!bytes.empty()) text += as_json ? ',' : ' ';
  }
}

}  // namespace tr::tools
