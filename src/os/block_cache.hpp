#pragma once

#include <sanitizer/asan_interface.h>

#include <array>
#include <cstdint>
#include <tracer/mem/block_source.hpp>
#include <tracer/mem/size_classes.hpp>

namespace tr::os {

/// The host's default memory: the heap behind a bounded cache per thread and size class. Blocks
/// freed on another thread come back in batches, through a bounded depot.
class block_cache_t final : public mem::block_source_t {
 public:
  using size_classes_t = mem::heap_size_classes_t;

  constexpr block_cache_t() = default;

  [[nodiscard]] void* try_alloc(std::size_t size) noexcept override {
    if (size > mem::kMaxBlockBytes) return nullptr;
    const std::size_t index = size_classes_t::index(size);
    void* block =
        bins_ && bins_->of_class[index].first ? bins_->of_class[index].pop() : refill(index);
    if (block) ASAN_UNPOISON_MEMORY_REGION(block, size);
    return block;
  }

  void release(void* block, std::size_t size) noexcept override {
    const std::size_t index = size_classes_t::index(size);
    ASAN_UNPOISON_MEMORY_REGION(block, sizeof(free_block_t));
    ASAN_POISON_MEMORY_REGION(static_cast<free_block_t*>(block) + 1,
                              size_classes_t::bytes(index) - sizeof(free_block_t));
    if (bins_ && bins_->of_class[index].room != 0) [[likely]] {
      bins_->of_class[index].push(block);
    } else {
      overflow(index, block);
    }
  }

  void discard(void* block, std::size_t size) noexcept override;

  /// Around fork, so that the child finds the depot whole.
  static void lock_depot() noexcept;
  static void unlock_depot() noexcept;

 private:
  struct free_block_t {
    free_block_t* next;
    free_block_t* next_batch;
    std::size_t batch_count;
  };

  struct bin_t {
    free_block_t* first;
    std::uint32_t room;
    std::uint32_t limit;

    void push(void* block) noexcept {
      static_cast<free_block_t*>(block)->next = first;
      first = static_cast<free_block_t*>(block);
      --room;
    }
    void* pop() noexcept {
      free_block_t* block = first;
      first = block->next;
      ++room;
      return block;
    }
    free_block_t* take_batch(std::uint32_t count) noexcept;
  };

  struct bins_t {
    std::array<bin_t, size_classes_t::kCount> of_class;
    std::size_t granted_bytes;
  };

  class depot_t;

  static void* refill(std::size_t index) noexcept;
  static void overflow(std::size_t index, void* block) noexcept;
  static bin_t* open_bin(std::size_t index) noexcept;
  static void empty_bins() noexcept;
  static void end_thread() noexcept;

  static depot_t depot_;
  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local bins_t* bins_ = nullptr;
};

inline constinit block_cache_t block_cache;

}  // namespace tr::os
