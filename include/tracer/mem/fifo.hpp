#pragma once

#include <array>
#include <tracer/mem/draw.hpp>
#include <type_traits>

namespace tr::mem {

/// A queue of plain records in small chunks, so that it holds memory in step with its length.
template <class T>
  requires std::is_trivial_v<T>
class fifo_t {
 public:
  explicit fifo_t(block_source_t& source) noexcept : source_(source) {}
  fifo_t(const fifo_t&) = delete;
  fifo_t& operator=(const fifo_t&) = delete;
  ~fifo_t() {
    while (!empty()) pop_front();
  }

  [[nodiscard]] block_source_t& source() const noexcept { return source_; }
  [[nodiscard]] bool empty() const noexcept { return first_ == nullptr; }
  [[nodiscard]] T& back() const noexcept { return last_->items[end_ - 1]; }

  [[nodiscard]] bool push_back(const T& item) noexcept {
    if (!last_ || end_ == kChunkItems) {
      void* block = draw(source_, sizeof(chunk_t));
      if (!block) return false;
      auto* chunk = new (block) chunk_t;
      chunk->next = nullptr;
      (last_ ? last_->next : first_) = chunk;
      last_ = chunk;
      end_ = 0;
    }
    last_->items[end_++] = item;
    return true;
  }

  T pop_front() noexcept {
    const T item = first_->items[begin_++];
    if (begin_ == (first_ == last_ ? end_ : kChunkItems)) {
      destroy(source_, std::exchange(first_, first_->next));
      if (!first_) last_ = nullptr;
      begin_ = 0;
    }
    return item;
  }

 private:
  static constexpr unsigned kChunkItems = config_t::kQueueChunkBytes / sizeof(T);

  struct chunk_t {
    chunk_t* next;
    std::array<T, kChunkItems> items;
  };

  block_source_t& source_;
  chunk_t* first_ = nullptr;
  chunk_t* last_ = nullptr;
  unsigned begin_ = 0;
  unsigned end_ = 0;
};

}  // namespace tr::mem
