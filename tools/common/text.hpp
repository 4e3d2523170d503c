#pragma once

#include <string>
#include <string_view>

namespace tr::tools {

inline constexpr std::string_view kBlanks = " \t\r\n";
inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

std::string_view trim(std::string_view text) noexcept;

/// Removes from `text` and gives what precedes the first `separator`, which is dropped.
std::string_view take_until(std::string_view& text, char separator) noexcept;

/// Equal but for the case of ASCII letters.
bool same_word(std::string_view a, std::string_view b) noexcept;

bool is_utf8(std::string_view bytes) noexcept;

/// Appends `bytes` for a terminal: controls, and whatever is not UTF-8, become \xNN.
void append_escaped(std::string& out, std::string_view bytes);

/// Appends UTF-8 `text` as a JSON string; with `ascii_only`, one that is safe for a terminal.
void append_json_string(std::string& out, std::string_view text, bool ascii_only);

/// The start of `text` in quotes, for a message.
std::string excerpt(std::string_view text);

}  // namespace tr::tools
