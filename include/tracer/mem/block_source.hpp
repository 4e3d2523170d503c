#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

namespace tr::mem {

enum class purpose_t : std::uint8_t { structure, values };

/// Where all memory comes from. Blocks are aligned for any C type, and are released with the size
/// they were asked for, so no source needs a header of its own.
class block_source_t {
 public:
  block_source_t(const block_source_t&) = delete;
  block_source_t& operator=(const block_source_t&) = delete;

  /// A block of `size` bytes, or null.
  [[nodiscard]] virtual void* try_alloc(std::size_t size) noexcept = 0;
  virtual void release(void* block, std::size_t size) noexcept = 0;
  /// As `release`, for a size that is unlikely to be asked for again.
  virtual void discard(void* block, std::size_t size) noexcept { release(block, size); }

  /// Where the blocks of one purpose come from, if this source is one of a root's sub-pools.
  [[nodiscard]] virtual block_source_t& share_for(purpose_t /*purpose*/) noexcept { return *this; }

 protected:
  constexpr block_source_t() = default;
  ~block_source_t() = default;
};

template <class Source>
concept block_source = std::derived_from<Source, block_source_t>;

}  // namespace tr::mem
