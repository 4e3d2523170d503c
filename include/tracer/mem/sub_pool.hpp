#pragma once

#include <cstdint>
#include <tracer/mem/block_source.hpp>
#include <tracer/mem/guard.hpp>
#include <tracer/mem/stats.hpp>

namespace tr::mem {

/// One purpose's share of a root source: counted apart, and refused past `limit_bytes`, so that it
/// cannot starve the others. It is as thread-safe as the root, and must outlive its blocks.
class sub_pool_t final : public block_source_t {
 public:
  explicit sub_pool_t(block_source_t& root, std::size_t limit_bytes = SIZE_MAX) noexcept
      : root_(root), allowance_(limit_bytes) {}

  [[nodiscard]] void* try_alloc(std::size_t size) noexcept override;
  void release(void* block, std::size_t size) noexcept override;

  [[nodiscard]] source_stats_t stats() const noexcept {
    const guard_scope_t lock(guard_);
    return stats_;
  }

 private:
  block_source_t& root_;
  [[no_unique_address]] mutable guard_t guard_;
  std::size_t allowance_;
  source_stats_t stats_;
};

}  // namespace tr::mem
