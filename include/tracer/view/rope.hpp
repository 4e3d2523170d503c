#pragma once

#include <array>
#include <expected>
#include <tracer/mem/vector.hpp>
#include <tracer/view/view.hpp>

namespace tr::view {

enum class rope_error_t : std::uint8_t {
  no_memory,     ///< a retry may work
  not_host,      ///< a link is in device memory, so no retry will
  out_of_range,  ///< the window does not fit in the rope
};

/// One sequence of bytes spread over a chain of views. The first two links need no memory.
class rope_t {
 public:
  explicit rope_t(mem::block_source_t& source) noexcept : spilled_(source) {}

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] std::span<const view_t> links() const noexcept {
    if (!spilled_.empty()) return {spilled_.data(), spilled_.size()};
    return {inline_.data(), inline_count_};
  }
  [[nodiscard]] bool is_host() const noexcept;

  /// Chains `link` on without copying its bytes. False, changing nothing, without memory.
  [[nodiscard]] bool append(view_t link) noexcept;

  /// A rope that shares `length` bytes of this one.
  [[nodiscard]] std::expected<rope_t, rope_error_t> subrope(std::size_t offset,
                                                            std::size_t length) const noexcept;

  /// A contiguous copy.
  [[nodiscard]] std::expected<view_t, rope_error_t> try_flatten() const noexcept;

  /// The same bytes in one view, copied only if there is more than one link.
  [[nodiscard]] std::expected<view_t, rope_error_t> try_materialize() const noexcept;

 private:
  std::array<view_t, 2> inline_;
  std::size_t inline_count_ = 0;
  mem::vector_t<view_t> spilled_;
  std::size_t size_ = 0;
};

}  // namespace tr::view
