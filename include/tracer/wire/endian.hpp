#pragma once

#include <bit>
#include <concepts>
#include <tracer/mem/bytes.hpp>

namespace tr::wire {

static_assert(std::endian::native == std::endian::little, "the wire is read in place");

template <std::integral T>
T load(const std::byte* from) noexcept {
  T number;
  std::memcpy(&number, from, sizeof number);
  return number;
}

template <std::integral T>
std::byte* store(std::byte* to, T number) noexcept {
  std::memcpy(to, &number, sizeof number);
  return to + sizeof number;
}

/// An integer of any width: a short one is zero-extended, a long one cut.
inline std::uint64_t load_any(bytes_t bytes) noexcept {
  std::uint64_t number = 0;
  if (!bytes.empty()) std::memcpy(&number, bytes.data(), bytes.size() > 8 ? 8 : bytes.size());
  return number;
}

}  // namespace tr::wire
