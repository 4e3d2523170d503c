#pragma once

#include <cstdint>
#include <tracer/mem/block_source.hpp>
#include <tracer/mem/bytes.hpp>
#include <tracer/mem/hook.hpp>
#include <tracer/mem/ref_count.hpp>

namespace tr::view {

/// Where bytes live. The CPU never touches DEVICE bytes.
enum class space_t : std::uint8_t { host, device };

class segment_t;
using segment_ptr_t = mem::ref_t<segment_t>;

/// Real bytes with a reference count, reclaimed when the last owner lets go.
class segment_t {
 public:
  /// A new segment and its `size` bytes in one block, or nothing.
  static segment_ptr_t allocate(mem::block_source_t& source, std::size_t size) noexcept;

  /// A segment over the caller's bytes, or nothing. `returned` runs when the last owner lets go,
  /// and not on failure.
  static segment_ptr_t borrow(mem::block_source_t& source, mut_bytes_t bytes, hook_t<> returned,
                              space_t space = space_t::host) noexcept;

  [[nodiscard]] mut_bytes_t bytes() const noexcept { return bytes_; }
  [[nodiscard]] space_t space() const noexcept { return space_; }
  /// For diagnostics: another thread may change it at any time.
  [[nodiscard]] std::size_t use_count() const noexcept { return refs_.load(); }

  void retain() noexcept { refs_.add(); }
  void release() noexcept {
    if (refs_.drop()) destroy();
  }

 private:
  segment_t(mem::block_source_t& source, std::size_t block_bytes, mut_bytes_t bytes,
            hook_t<> returned, space_t space) noexcept
      : source_(source),
        block_bytes_(block_bytes),
        bytes_(bytes),
        returned_(returned),
        space_(space) {}
  void destroy() noexcept;

  mem::ref_count_t<> refs_;
  mem::block_source_t& source_;
  std::size_t block_bytes_;
  mut_bytes_t bytes_;
  hook_t<> returned_;
  space_t space_;
};

}  // namespace tr::view
