#pragma once

#include <tracer/mem/block_source.hpp>
#include <tracer/mem/ref_count.hpp>

#include "tracer.h"

namespace tr::capi {

/// The application's allocator as a block source. Every block holds a reference to it, so it lasts
/// until the last value is released, however long after its node that is.
class allocator_t final : public mem::block_source_t {
 public:
  /// Nothing without memory.
  static mem::ref_t<allocator_t> open(const tracer_allocator_t& calls) noexcept {
    void* block = calls.alloc(calls.ctx, sizeof(allocator_t));
    return mem::ref_t<allocator_t>::adopt(block ? new (block) allocator_t(calls) : nullptr);
  }

  /// For a node that failed to open, whose allocator is still the application's.
  void forget_release_hook() noexcept { calls_.release = nullptr; }

  [[nodiscard]] void* try_alloc(std::size_t size) noexcept override {
    void* block = calls_.alloc(calls_.ctx, size);
    if (block) retain();
    return block;
  }

  void release(void* block, std::size_t size) noexcept override {
    calls_.free(calls_.ctx, block, size);
    release();
  }

  void retain() noexcept { refs_.add(); }
  void release() noexcept {
    if (!refs_.drop()) return;
    const tracer_allocator_t calls = calls_;
    calls.free(calls.ctx, this, sizeof(allocator_t));
    if (calls.release) calls.release(calls.ctx);
  }

 private:
  explicit allocator_t(const tracer_allocator_t& calls) noexcept : calls_(calls) {}

  tracer_allocator_t calls_;
  mem::ref_count_t<> refs_;
};

}  // namespace tr::capi
