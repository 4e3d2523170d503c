#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <concepts>
#include <cstddef>

// The tables that a `config_t` may give the placement module.
namespace tr::mem {

inline constexpr std::size_t kBlockAlignment = alignof(std::max_align_t);
inline constexpr std::size_t kMaxBlockBytes = std::size_t{1} << 31;

/// `index` gives the smallest of `kCount` classes that holds a size of at most `kLargest`.
template <class Table>
concept size_class_table = requires(std::size_t number) {
  { Table::kCount } -> std::convertible_to<std::size_t>;
  { Table::kLargest } -> std::convertible_to<std::size_t>;
  { Table::index(number) } noexcept -> std::same_as<std::size_t>;
  { Table::bytes(number) } noexcept -> std::same_as<std::size_t>;
};

/// Small classes are half a cache line, and then whole lines. Above them there are eight classes to
/// each doubling.
struct heap_size_classes_t {
  static constexpr std::size_t kLineBytes = 64;
  static constexpr std::size_t kSmallest = kLineBytes / 2;
  static constexpr std::size_t kLastSmall = 16;
  static constexpr std::size_t kLargestSmall = kLastSmall * kLineBytes;
  static constexpr std::size_t kLargest = kMaxBlockBytes;
  static constexpr std::size_t kCount = kLastSmall + 1 + (std::size_t{8} * (31 - 10));

  static constexpr std::size_t index(std::size_t size) noexcept {
    if (size <= kSmallest) return 0;
    if (size <= kLargestSmall) return (size + kLineBytes - 1) / kLineBytes;
    const std::size_t shift = std::bit_width(size - 1) - 4;
    return kLastSmall + 1 + ((shift - 7) * 8) + (((size - 1) >> shift) - 8);
  }

  static constexpr std::size_t bytes(std::size_t index) noexcept {
    if (index <= kLastSmall) return std::max(index * kLineBytes, kSmallest);
    const std::size_t step = index - kLastSmall - 1;
    return (9 + (step % 8)) << (7 + (step / 8));
  }
};

/// A class for each multiple of the alignment, which is what `first_fit_source_t` serves.
template <std::size_t kLargestBytes>
struct stepped_size_classes_t {
  static constexpr std::size_t kLargest = kLargestBytes;
  static constexpr std::size_t kCount = kLargest / kBlockAlignment;

  static constexpr std::size_t index(std::size_t size) noexcept {
    return (std::max<std::size_t>(size, 1) - 1) / kBlockAlignment;
  }
  static constexpr std::size_t bytes(std::size_t index) noexcept {
    return (index + 1) * kBlockAlignment;
  }
};

/// Classes of exactly these sizes, smallest first.
template <std::size_t... kBytes>
struct listed_size_classes_t {
  static constexpr std::array<std::size_t, sizeof...(kBytes)> kSizes{kBytes...};
  static constexpr std::size_t kCount = kSizes.size();
  static constexpr std::size_t kLargest = kSizes.back();
  static_assert(std::ranges::is_sorted(kSizes), "size classes are listed smallest first");

  static constexpr std::size_t index(std::size_t size) noexcept {
    return (std::size_t{kBytes < size} + ...);
  }
  static constexpr std::size_t bytes(std::size_t index) noexcept { return kSizes[index]; }
};

}  // namespace tr::mem
