#pragma once

#include <cstdlib>
#include <tracer/mem/block_source.hpp>
#include <tracer/mem/guard.hpp>
#include <tracer/mem/stats.hpp>

namespace tr::mem {

/// The C heap, for any thread. The core never includes this, so firmware without one still links.
class heap_source_t final : public block_source_t {
 public:
  constexpr heap_source_t() = default;

  [[nodiscard]] void* try_alloc(std::size_t size) noexcept override {
    void* block = std::malloc(std::max(size, sizeof(std::max_align_t)));
    const guard_scope_t lock(guard_);
    return stats_.count_request(block, size);
  }

  void release(void* block, std::size_t size) noexcept override {
    std::free(block);
    const guard_scope_t lock(guard_);
    stats_.count_release(size);
  }

  [[nodiscard]] source_stats_t stats() const noexcept {
    const guard_scope_t lock(guard_);
    return stats_;
  }

 private:
  [[no_unique_address]] mutable guard_t guard_;
  source_stats_t stats_;
};

}  // namespace tr::mem
