#pragma once

#include <array>
#include <new>
#include <tracer/mem/block_source.hpp>
#include <tracer/mem/bytes.hpp>
#include <tracer/mem/placement.hpp>
#include <tracer/mem/stats.hpp>
#include <utility>

// Sources that need no heap. Each is for one thread; `synchronized_source_t` shares one.
namespace tr::mem {

/// Hands out `storage` from front to back. Space comes back only when the newest block is released,
/// or all of them.
class bump_source_t final : public block_source_t {
 public:
  explicit bump_source_t(mut_bytes_t storage) noexcept : storage_(aligned_part(storage)) {}

  [[nodiscard]] void* try_alloc(std::size_t size) noexcept override;
  void release(void* block, std::size_t size) noexcept override;

  [[nodiscard]] std::size_t bytes_left() const noexcept { return storage_.size() - used_; }
  [[nodiscard]] source_stats_t stats() const noexcept { return stats_; }

 private:
  mut_bytes_t storage_;
  std::size_t used_ = 0;
  source_stats_t stats_;
};

/// Unused blocks, chained through their first word.
class free_list_t {
 public:
  void push(void* block) noexcept { first_ = new (block) link_t{first_}; }
  [[nodiscard]] void* pop() noexcept {
    return first_ ? std::exchange(first_, first_->next) : nullptr;
  }

 private:
  struct link_t {
    link_t* next;
  };
  link_t* first_ = nullptr;
};

/// Blocks of up to `block_bytes` out of `storage`, in constant time and without fragmenting.
class static_pool_t final : public block_source_t {
 public:
  static_pool_t(mut_bytes_t storage, std::size_t block_bytes) noexcept
      : untouched_(storage), block_bytes_(block_bytes) {}

  [[nodiscard]] void* try_alloc(std::size_t size) noexcept override;
  void release(void* block, std::size_t size) noexcept override;

  [[nodiscard]] source_stats_t stats() const noexcept { return stats_; }

 private:
  bump_source_t untouched_;
  std::size_t block_bytes_;
  free_list_t free_;
  source_stats_t stats_;
};

/// Draws blocks from `upstream` in the sizes of a table, and keeps those released for their next
/// use. Anything larger than the table goes straight to `upstream` and back.
template <size_class_table Classes = size_classes_t>
class class_pool_t final : public block_source_t {
  static_assert(Classes::bytes(0) >= sizeof(void*), "an unused block holds a pointer");

 public:
  explicit class_pool_t(block_source_t& upstream) noexcept : upstream_(upstream) {}
  ~class_pool_t() { trim(); }

  [[nodiscard]] void* try_alloc(std::size_t size) noexcept override {
    if (size > Classes::kLargest) return stats_.count_request(upstream_.try_alloc(size), size);
    const std::size_t index = Classes::index(size);
    void* block = free_[index].pop();
    return stats_.count_request(block ? block : upstream_.try_alloc(Classes::bytes(index)), size);
  }

  void release(void* block, std::size_t size) noexcept override {
    stats_.count_release(size);
    if (size > Classes::kLargest) {
      upstream_.release(block, size);
    } else {
      free_[Classes::index(size)].push(block);
    }
  }

  /// Gives the unused blocks back to `upstream`.
  void trim() noexcept {
    for (std::size_t index = 0; index < Classes::kCount; ++index) {
      while (void* block = free_[index].pop()) upstream_.release(block, Classes::bytes(index));
    }
  }

  [[nodiscard]] source_stats_t stats() const noexcept { return stats_; }

 private:
  block_source_t& upstream_;
  std::array<free_list_t, Classes::kCount> free_;
  source_stats_t stats_;
};

}  // namespace tr::mem
