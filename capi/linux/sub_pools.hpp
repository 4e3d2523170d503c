#pragma once

#include <tracer/mem/draw.hpp>
#include <tracer/mem/ref_count.hpp>
#include <tracer/mem/sub_pool.hpp>

namespace tr::capi {

/// A node's root source, divided between its structure and its values. Every block holds a
/// reference to it, so it lasts until the last value is released.
class sub_pools_t {
 public:
  class share_t final : public mem::block_source_t {
   public:
    share_t(sub_pools_t& owner, std::size_t limit) noexcept
        : owner_(owner), pool_(owner.root_, limit) {}

    [[nodiscard]] void* try_alloc(std::size_t size) noexcept override {
      void* block = pool_.try_alloc(size);
      if (block) owner_.retain();
      return block;
    }
    void release(void* block, std::size_t size) noexcept override {
      pool_.release(block, size);
      owner_.release();
    }
    [[nodiscard]] share_t& share_for(mem::purpose_t purpose) noexcept override {
      return purpose == mem::purpose_t::values ? owner_.values_ : owner_.structure_;
    }
    [[nodiscard]] mem::source_stats_t stats() const noexcept { return pool_.stats(); }

   private:
    sub_pools_t& owner_;
    mem::sub_pool_t pool_;
  };

  sub_pools_t(mem::block_source_t& root, std::size_t value_bytes) noexcept
      : root_(root), structure_(*this, SIZE_MAX), values_(*this, value_bytes) {}

  [[nodiscard]] share_t& structure() noexcept { return structure_; }

  void retain() noexcept { refs_.add(); }
  void release() noexcept {
    if (refs_.drop()) mem::destroy(root_, this);
  }

 private:
  mem::block_source_t& root_;
  share_t structure_;
  share_t values_;
  mem::ref_count_t<> refs_;
};

}  // namespace tr::capi
