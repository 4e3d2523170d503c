#pragma once

#include <algorithm>
#include <optional>
#include <string_view>
#include <tracer/net/peer.hpp>

// The words of URLs, HTTP heads and credential files, read the same in every locale.
namespace tr::links {

inline char to_lower(char c) noexcept {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

inline bool same_word(std::string_view a, std::string_view b) noexcept {
  return std::ranges::equal(a, b, {}, to_lower, to_lower);
}

/// At most `size` bytes. Unlike `substr`, it needs no C++ runtime.
inline std::string_view front_of(std::string_view text, std::size_t size) noexcept {
  return {text.begin(), text.begin() + std::min(size, text.size())};
}

/// Takes what comes before the first of `separators` off `rest`, and that separator too.
inline std::string_view take_until(std::string_view& rest, std::string_view separators) noexcept {
  const std::string_view taken = front_of(rest, rest.find_first_of(separators));
  rest.remove_prefix(std::min(taken.size() + 1, rest.size()));
  return taken;
}

inline std::string_view trim(std::string_view text) noexcept {
  constexpr std::string_view kBlanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return front_of(text, text.find_last_not_of(kBlanks) + 1);
}

inline std::optional<net::rights_t> parse_rights(std::string_view word) noexcept {
  if (same_word(word, "read")) return net::rights_t::read;
  if (same_word(word, "write")) return net::rights_t::write;
  if (same_word(word, "admin")) return net::rights_t::admin;
  return std::nullopt;
}

}  // namespace tr::links
