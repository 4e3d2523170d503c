#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

// The one owner of padding and size classes: no other file knows where a payload sits in a block.
namespace tr::mem {

inline constexpr std::size_t kBlockAlignment = alignof(std::max_align_t);
inline constexpr std::size_t kMaxBlockBytes = std::size_t{1} << 31;

constexpr std::size_t align_up(std::size_t size) noexcept {
  return (size + kBlockAlignment - 1) & ~(kBlockAlignment - 1);
}

inline bool is_aligned(const void* address) noexcept {
  return reinterpret_cast<std::uintptr_t>(address) % kBlockAlignment == 0;
}

/// Where bytes start in a block headed by a `Header`, so that their byte number `aligned_at` is
/// aligned for any C type.
template <class Header>
constexpr std::size_t payload_offset(std::size_t aligned_at = 0) noexcept {
  return align_up(sizeof(Header) + aligned_at) - aligned_at;
}

/// Small classes are 8 short of a multiple of 16, which is what a heap with a one-word header
/// serves with no waste. Above them there are eight classes to each doubling.
struct size_classes_t {
  static constexpr std::size_t kSmallest = 24;
  static constexpr std::size_t kLastSmall = 64;
  static constexpr std::size_t kLargestSmall = (kLastSmall * 16) + 8;
  static constexpr std::size_t kCount = kLastSmall + 1 + (std::size_t{8} * (31 - 10));

  /// The class of a block of at most kMaxBlockBytes.
  static constexpr std::size_t index(std::size_t size) noexcept {
    if (size <= kLargestSmall) return ((size < kSmallest ? kSmallest : size) + 7) / 16;
    const std::size_t shift = std::bit_width(size - 1) - 4;
    return kLastSmall + 1 + ((shift - 7) * 8) + (((size - 1) >> shift) - 8);
  }

  static constexpr std::size_t bytes(std::size_t index) noexcept {
    if (index <= kLastSmall) return (index * 16) + 8;
    const std::size_t step = index - kLastSmall - 1;
    return (9 + (step % 8)) << (7 + (step / 8));
  }
};

/// What a block of `size` bytes really occupies.
constexpr std::size_t footprint(std::size_t size) noexcept {
  return size_classes_t::bytes(size_classes_t::index(size));
}

}  // namespace tr::mem
