#pragma once

#include <array>
#include <expected>
#include <tracer/mem/vector.hpp>
#include <tracer/view/view.hpp>

namespace tr::view {

enum class rope_error_t : std::uint8_t {
  no_memory,     ///< a retry may work
  not_host,      ///< a link is in device memory, so no retry will
  out_of_range,  ///< the window does not fit in the rope, or the links in the entries
};

/// One sequence of bytes spread over a chain of views. The first two links need no memory.
class rope_t {
 public:
  explicit rope_t(mem::block_source_t& source) noexcept : spilled_(source) {}
  rope_t(rope_t&& other) noexcept : rope_t(other.source()) { swap(other); }
  rope_t& operator=(rope_t other) noexcept {
    swap(other);
    return *this;
  }

  [[nodiscard]] mem::block_source_t& source() const noexcept { return spilled_.source(); }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] std::span<const view_t> links() const noexcept {
    if (!spilled_.empty()) return {spilled_.data(), spilled_.size()};
    return {inline_.data(), inline_count_};
  }
  [[nodiscard]] bool is_host() const noexcept;

  /// Chains `link` on without copying its bytes. False, changing nothing, without memory.
  [[nodiscard]] bool append(view_t link) noexcept;

  /// As `append`, for every link of `other`, which may be this rope.
  [[nodiscard]] bool concat(const rope_t& other) noexcept;

  /// Visits each link's bytes in order. False, visiting none, if any is in device memory.
  template <class Visit>
  [[nodiscard]] bool walk(Visit visit) const noexcept {
    if (!is_host()) return false;
    for (const view_t& link : links()) visit(link.bytes());
    return true;
  }

  /// Points one of `entries` at each link, and returns those used. An `Entry` is made from an
  /// address and a length, as `iovec` is.
  template <class Entry, std::size_t kExtent>
  [[nodiscard]] std::expected<std::span<Entry>, rope_error_t> to_iovec(
      std::span<Entry, kExtent> entries) const noexcept {
    if (entries.size() < links().size()) return std::unexpected(rope_error_t::out_of_range);
    Entry* next = entries.data();
    if (!walk(
            [&](bytes_t link) { *next++ = {const_cast<std::byte*>(link.data()), link.size()}; })) {
      return std::unexpected(rope_error_t::not_host);
    }
    return entries.first(links().size());
  }

  /// A rope that shares `length` bytes of this one.
  [[nodiscard]] std::expected<rope_t, rope_error_t> subrope(std::size_t offset,
                                                            std::size_t length) const noexcept;

  /// A contiguous copy, in the rope's own source or another.
  [[nodiscard]] std::expected<view_t, rope_error_t> try_flatten() const noexcept {
    return try_flatten(source());
  }
  [[nodiscard]] std::expected<view_t, rope_error_t> try_flatten(
      mem::block_source_t& into) const noexcept;

  /// The same bytes in one view, copied only if there is more than one link.
  [[nodiscard]] std::expected<view_t, rope_error_t> try_materialize() const noexcept;

 private:
  void swap(rope_t& other) noexcept;
  [[nodiscard]] bool make_room(std::size_t count) noexcept;
  void push(view_t link) noexcept;

  std::array<view_t, 2> inline_;
  std::size_t inline_count_ = 0;
  mem::vector_t<view_t> spilled_;
  std::size_t size_ = 0;
};

}  // namespace tr::view
