#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tr::tools {

struct field_type_t;

/// What `--as` names: how a payload is written as text. Every fault is a bad_data_t.
class layout_t {
 public:
  /// `types` is "hex", "base64", or little-endian fields such as "i16,i16,u8".
  explicit layout_t(std::string_view types);

  /// Whether `text` should hold numbers and holds none, so that it stands for no payload.
  [[nodiscard]] bool is_empty_row(std::string_view text) const noexcept;

  void append_bytes(std::string& bytes, std::string_view text) const;
  void append_text(std::string& text, std::string_view bytes) const;

  /// A string for hex and base64, a number for one field and an array for several.
  void append_json(std::string& json, std::string_view bytes) const;

 private:
  enum class kind_t : std::uint8_t { hex, base64, fields };

  void parse_fields(std::string& bytes, std::string_view text) const;
  void print_fields(std::string& text, std::string_view bytes, bool as_json) const;

  std::string name_;
  kind_t kind_ = kind_t::fields;
  std::vector<const field_type_t*> fields_;
  std::size_t size_ = 0;
};

}  // namespace tr::tools
