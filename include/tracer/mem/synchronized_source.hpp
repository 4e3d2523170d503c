#pragma once

#include <tracer/mem/block_source.hpp>
#include <tracer/mem/guard.hpp>
#include <tracer/mem/stats.hpp>
#include <utility>

namespace tr::mem {

/// A `Source` under a guard, which also covers any source that only it draws from.
template <block_source Source, guard_policy Guard = guard_t>
class synchronized_source_t final : public block_source_t {
  static_assert(safe_to_wait_on<Guard>, "this guard may spin, and spinning is unsafe here");

 public:
  template <class... Args>
  explicit synchronized_source_t(Args&&... args) noexcept : source_(std::forward<Args>(args)...) {}

  [[nodiscard]] void* try_alloc(std::size_t size) noexcept override {
    const guard_scope_t lock(guard_);
    return source_.try_alloc(size);
  }
  void release(void* block, std::size_t size) noexcept override {
    const guard_scope_t lock(guard_);
    source_.release(block, size);
  }
  [[nodiscard]] source_stats_t stats() const noexcept {
    const guard_scope_t lock(guard_);
    return source_.stats();
  }

 private:
  [[no_unique_address]] mutable Guard guard_;
  Source source_;
};

}  // namespace tr::mem
