#pragma once

#include <array>
#include <tracer/wire/tlv.hpp>
#include <tracer/wire/writer.hpp>

namespace tr::wire {

/// One level of a selector: `name`, `name[]`, `name[N]` or `name[*]`.
struct level_t {
  enum class mode_t : std::uint8_t { scalar, append, indexed, wildcard };

  std::string_view name;
  mode_t mode = mode_t::scalar;
  std::uint16_t index = 0;
};

/// A selector on a vertex's control surface, such as `:subscribers[2]`. It borrows its names.
class field_t {
 public:
  static constexpr std::size_t kMaxLevels = 8;

  /// Fills a new one, in place. An absent FIELD has no levels. False if it is invalid.
  [[nodiscard]] bool read(const tlv_t& field) noexcept;
  static result_t<field_t> parse(const tlv_t& field) noexcept {
    result_t<field_t> parsed;
    if (!parsed->read(field)) parsed = std::unexpected(status_t::invalid_path);
    return parsed;
  }

  [[nodiscard]] std::span<const level_t> levels() const noexcept {
    return {levels_.data(), count_};
  }

 private:
  std::array<level_t, kMaxLevels> levels_;
  std::size_t count_ = 0;
};

void write_field(writer_t& out, std::span<const level_t> levels) noexcept;

}  // namespace tr::wire
