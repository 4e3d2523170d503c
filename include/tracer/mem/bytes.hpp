#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <tracer/mem/inlining.hpp>

namespace tr {

using bytes_t = std::span<const std::byte>;
using mut_bytes_t = std::span<std::byte>;

inline bytes_t as_bytes(std::string_view text) noexcept {
  return {reinterpret_cast<const std::byte*>(text.data()), text.size()};
}

inline std::string_view as_text(bytes_t bytes) noexcept {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline bool same_bytes(bytes_t a, bytes_t b) noexcept { return as_text(a) == as_text(b); }

inline bool starts_with(bytes_t bytes, bytes_t prefix) noexcept {
  return bytes.size() >= prefix.size() && same_bytes(bytes.first(prefix.size()), prefix);
}

/// Copies `from` to `to` and returns the end of the copy.
inline std::byte* copy_bytes(std::byte* to, bytes_t from) noexcept {
  const std::size_t size = from.size();
  // Headers and typical values are this size, where a call would cost more than the copy.
  if (kInlinesHotPaths && size >= 16 && size <= 32) {
    std::memcpy(to, from.data(), 16);
    std::memcpy(to + size - 16, from.data() + size - 16, 16);
  } else if (kInlinesHotPaths && size > 32 && size <= 64) {
    std::memcpy(to, from.data(), 32);
    std::memcpy(to + size - 32, from.data() + size - 32, 32);
  } else if (size != 0) {
    std::memcpy(to, from.data(), size);
  }
  return to + size;
}

inline std::uint32_t hash_bytes(bytes_t bytes, std::uint32_t salt) noexcept {
  std::uint32_t hash = 2166136261U ^ salt;
  for (const std::byte byte : bytes) hash = (hash ^ static_cast<std::uint8_t>(byte)) * 16777619U;
  return hash;
}

}  // namespace tr
