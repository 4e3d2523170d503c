#include "ls/table.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cwchar>
#include <utility>

#include "common/text.hpp"

namespace tr::tools::ls {
namespace {

constexpr std::size_t kGap = 2;
constexpr std::size_t kWidestColumn = 64;  // a longer cell pushes its own row along
constexpr std::size_t kNarrowestEnd = 16;

struct fit_t {
  std::size_t bytes = 0;
  std::size_t width = 0;
};

/// The start of UTF-8 `text` that fits in `most` columns.
fit_t fit(std::string_view text, std::size_t most) {
  fit_t taken;
  while (taken.bytes < text.size()) {
    fit_t next{1, 1};
    if ((text[taken.bytes] & 0x80) != 0) {
      wchar_t character = 0;
      std::mbstate_t state{};
      const std::size_t left = text.size() - taken.bytes;
      const std::size_t bytes = std::mbrtowc(&character, &text[taken.bytes], left, &state);
      if (bytes <= left) next = {bytes, static_cast<std::size_t>(std::abs(wcwidth(character)))};
    }
    if (taken.width + next.width > most) break;
    taken = {taken.bytes + next.bytes, taken.width + next.width};
  }
  return taken;
}

void append_toned(std::string& out, const screen_t& screen, tone_t tone, std::string_view text) {
  constexpr std::array<std::string_view, 5> kCodes{"", "\x1b[2m", "\x1b[1m", "\x1b[32m",
                                                   "\x1b[31m"};
  const bool is_toned = screen.has_colour && tone != tone_t::plain && !text.empty();
  if (is_toned) out += kCodes[static_cast<std::size_t>(tone)];
  out += text;
  if (is_toned) out += "\x1b[0m";
}

}  // namespace

void append_line(std::string& out, const screen_t& screen, tone_t tone, std::string_view text) {
  std::string escaped;
  append_escaped(escaped, text);
  append_toned(out, screen, tone, escaped);
  out += '\n';
}

table_t::table_t(std::initializer_list<column_t> columns)
    : columns_(columns), widths_(columns.size()) {
  for (const column_t& column : columns) add(column.title, tone_t::strong);
}

void table_t::add(std::string_view text, tone_t tone) {
  const std::size_t start = texts_.size();
  append_escaped(texts_, text);
  const std::size_t width = fit(std::string_view(texts_).substr(start), SIZE_MAX).width;
  std::size_t& widest = widths_[cells_.size() % columns_.size()];
  if (width <= kWidestColumn) widest = std::max(widest, width);
  cells_.push_back({texts_.size(), static_cast<std::uint32_t>(width), tone});
}

void table_t::add(std::uint64_t number, tone_t tone) {
  add(std::to_string(number), number == 0 ? tone_t::faint : tone);
}

std::size_t table_t::rows() const noexcept { return cells_.size() / columns_.size() - 1; }

void table_t::append_to(std::string& out, const screen_t& screen, std::size_t most_rows) const {
  const std::size_t shown = std::min(rows(), most_rows);
  std::size_t used = 0;     // of the line
  std::size_t padding = 0;  // owed to the next cell that has text
  for (std::size_t at = 0; at < (shown + 1) * columns_.size(); ++at) {
    const std::size_t column = at % columns_.size();
    const bool is_last = column + 1 == columns_.size();
    const cell_t& cell = cells_[at];
    const std::size_t start = at == 0 ? 0 : cells_[at - 1].end;
    const std::string_view text(texts_.data() + start, cell.end - start);
    if (columns_[column].is_shown) {
      const std::size_t slack =
          widths_[column] - std::min<std::size_t>(cell.width, widths_[column]);
      if (columns_[column].is_number) padding += slack;
      if (!text.empty()) {
        out.append(padding, ' ');
        used += std::exchange(padding, 0);
        const std::size_t room =
            std::max(screen.columns - std::min(used, screen.columns), kNarrowestEnd);
        const bool is_cut = is_last && cell.width > room;
        append_toned(out, screen, cell.tone,
                     is_cut ? text.substr(0, fit(text, room - 1).bytes) : text);
        if (is_cut) out += "…";
        used += cell.width;
      }
      padding += kGap + (columns_[column].is_number ? 0 : slack);
    }
    if (!is_last) continue;
    out += '\n';
    used = padding = 0;
  }
  if (shown < rows()) {
    append_line(out, screen, tone_t::faint,
                std::to_string(rows() - shown).append(" more; name a PATH to see fewer"));
  }
}

}  // namespace tr::tools::ls
