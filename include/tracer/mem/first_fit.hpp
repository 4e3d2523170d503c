#pragma once

#include <tracer/mem/block_source.hpp>
#include <tracer/mem/bytes.hpp>
#include <tracer/mem/stats.hpp>

namespace tr::mem {

/// Blocks of any size out of fixed storage. Neighbours merge as they are released, so memory that
/// one purpose is done with serves any other. A call takes a step for each gap, which suits pools
/// of a few kilobytes. It is for one thread; `synchronized_source_t` shares one.
class first_fit_source_t final : public block_source_t {
 public:
  constexpr first_fit_source_t() = default;
  explicit first_fit_source_t(mut_bytes_t storage) noexcept { add(storage); }

  /// Gives it more storage.
  void add(mut_bytes_t storage) noexcept;

  [[nodiscard]] void* try_alloc(std::size_t size) noexcept override;
  void release(void* block, std::size_t size) noexcept override;

  [[nodiscard]] source_stats_t stats() const noexcept { return stats_; }

 private:
  /// Unused bytes, listed by address.
  struct alignas(std::max_align_t) gap_t {
    gap_t* next;
    std::size_t size;
  };

  void insert(void* start, std::size_t size) noexcept;

  gap_t* first_ = nullptr;
  source_stats_t stats_;
};

}  // namespace tr::mem
