#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace tr::tools::ls {

enum class tone_t : std::uint8_t { plain, faint, strong, good, bad };

/// What stdout can show.
struct screen_t {
  bool has_colour = false;
  std::size_t columns = SIZE_MAX;
};

/// Appends a line. Whatever `text` holds, it stays text.
void append_line(std::string& out, const screen_t& screen, tone_t tone, std::string_view text);

/// Aligned columns, whose cells stay text whatever they hold.
class table_t {
 public:
  struct column_t {
    std::string_view title;
    bool is_number = false;
    bool is_shown = true;
  };

  table_t(std::initializer_list<column_t> columns);

  /// Fills the next cell, row by row.
  void add(std::string_view text, tone_t tone = tone_t::plain);
  /// A zero is faint.
  void add(std::uint64_t number, tone_t tone = tone_t::plain);

  [[nodiscard]] std::size_t rows() const noexcept;

  /// The titles and at most `most_rows`. The last column is cut to the screen's width.
  void append_to(std::string& out, const screen_t& screen, std::size_t most_rows = SIZE_MAX) const;

 private:
  struct cell_t {
    std::size_t end;  // in texts_
    std::uint32_t width;
    tone_t tone;
  };

  std::vector<column_t> columns_;
  std::vector<std::size_t> widths_;
  std::vector<cell_t> cells_;
  std::string texts_;
};

}  // namespace tr::tools::ls
