#pragma once

#include <cstdint>
#include <tracer/mem/backend.hpp>
#include <tracer/mem/bytes.hpp>
#include <tracer/mem/hook.hpp>
#include <tracer/mem/ref_count.hpp>

namespace tr::view {

using mem::io_direction_t;
using mem::space_t;

class segment_t;
using segment_ptr_t = mem::ref_t<segment_t>;

/// Real bytes with a reference count, reclaimed when the last owner lets go.
class segment_t {
 public:
  /// A new segment and its `size` bytes in one block, or nothing.
  static segment_ptr_t allocate(mem::block_source_t& source, std::size_t size) noexcept;

  /// The same with its bytes in `backend`. The count stays in `source`, where the CPU can reach it
  /// and no transfer shares its cache line.
  static segment_ptr_t allocate(mem::block_source_t& source, mem::mem_backend_t& backend,
                                std::size_t size) noexcept;
  static segment_ptr_t allocate(mem::mem_backend_t&, std::size_t) = delete;

  /// A segment over the caller's bytes, or nothing. `returned` runs when the last owner lets go,
  /// and not on failure.
  static segment_ptr_t borrow(mem::block_source_t& source, mut_bytes_t bytes, hook_t<> returned,
                              space_t space = space_t::host) noexcept;

  /// As `borrow`, over bytes that must not be written, such as ROM.
  static segment_ptr_t borrow_const(mem::block_source_t& source, bytes_t bytes,
                                    hook_t<> returned = {}) noexcept;
  static segment_ptr_t borrow_device(mem::block_source_t& source, mut_bytes_t bytes,
                                     hook_t<> returned = {}) noexcept {
    return borrow(source, bytes, returned, space_t::device);
  }

  /// Write to them only if `is_writable`.
  [[nodiscard]] mut_bytes_t bytes() const noexcept { return bytes_; }
  [[nodiscard]] space_t space() const noexcept { return space_; }
  [[nodiscard]] bool is_writable() const noexcept { return !is_const_ && space_ == space_t::host; }
  /// Null unless the bytes came from one.
  [[nodiscard]] mem::mem_backend_t* backend() const noexcept { return backend_; }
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
        bytes_(bytes),
        returned_(returned),
        block_bytes_(static_cast<std::uint32_t>(block_bytes)),
        space_(space) {}
  void destroy() noexcept;

  mem::ref_count_t<> refs_;
  mem::block_source_t& source_;
  mem::mem_backend_t* backend_ = nullptr;
  mut_bytes_t bytes_;
  hook_t<> returned_;
  std::uint32_t block_bytes_;
  space_t space_;
  bool is_const_ = false;
};

}  // namespace tr::view
