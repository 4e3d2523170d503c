#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <tracer/config.hpp>
#include <tracer/mem/bytes.hpp>
#include <tracer/mem/size_classes.hpp>

// The one owner of padding and size classes: no other file knows where a payload sits in a block.
namespace tr::mem {

using size_classes_t = config_t::size_classes_t;
static_assert(size_class_table<size_classes_t>);

constexpr std::size_t align_up(std::size_t size) noexcept {
  return (size + kBlockAlignment - 1) & ~(kBlockAlignment - 1);
}

inline bool is_aligned(const void* address) noexcept {
  return reinterpret_cast<std::uintptr_t>(address) % kBlockAlignment == 0;
}

/// As much of `storage` as starts and ends aligned.
inline mut_bytes_t aligned_part(mut_bytes_t storage) noexcept {
  const auto start = reinterpret_cast<std::uintptr_t>(storage.data());
  const mut_bytes_t rest =
      storage.subspan(std::min<std::size_t>(align_up(start) - start, storage.size()));
  return rest.first(rest.size() & ~(kBlockAlignment - 1));
}

/// Where bytes start in a block headed by a `Header`, so that their byte number `aligned_at` is
/// aligned for any C type.
template <class Header>
constexpr std::size_t payload_offset(std::size_t aligned_at = 0) noexcept {
  return align_up(sizeof(Header) + aligned_at) - aligned_at;
}

/// What a block of `size` bytes really occupies.
constexpr std::size_t footprint(std::size_t size) noexcept {
  if (size > size_classes_t::kLargest) return size;
  return size_classes_t::bytes(size_classes_t::index(size));
}

}  // namespace tr::mem
