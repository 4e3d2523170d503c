#pragma once

#include "support/v1.hpp"

// The payloads and selectors that the graph's tests send.
namespace tr::test {

inline constexpr int kAcl = 0x0A;
inline constexpr int kSpec = 0x0E;

inline std::string point(std::string_view name, const std::string& rest = "") {
  return v1::nest(v1::kPoint, {v1::name(name), rest});
}

inline std::string selector(std::initializer_list<std::string_view> levels) {
  std::string names;
  for (const std::string_view level : levels) names += v1::name(level);
  return v1::nest(v1::kField, {names});
}

inline std::string spec(std::string_view type, std::string_view name) {
  return v1::nest(kSpec, {v1::name("type"), v1::name(type), v1::name("name"), v1::name(name)});
}

/// An ACL entry that allows, in the form in which it reads back.
inline std::string grant(std::string_view subject, std::uint32_t rights) {
  return v1::nest(kAcl, {v1::name("type"), v1::number<std::uint8_t>(0), v1::name("flags"),
                         v1::number<std::uint8_t>(0), v1::name("subject"), v1::value(subject),
                         v1::name("access_mask"), v1::number(rights)});
}

}  // namespace tr::test
