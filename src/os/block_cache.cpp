#include "os/block_cache.hpp"

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <utility>

#include "os/clock.hpp"
#include "os/heap.hpp"
#include "os/mutex.hpp"
#include "os/threads.hpp"

namespace tr::os {
namespace {

constexpr std::size_t kBinBytes = std::size_t{256} << 10;
constexpr std::size_t kMaxBinBlocks = 256;
// A thread may pass this by one block, so that reusing a block of any size is as cheap as any
// other.
constexpr std::size_t kThreadBytes = std::size_t{16} << 20;
constexpr std::size_t kDepotBytes = std::size_t{32} << 20;
// Taken from the heap at once, so that threads seldom meet there.
constexpr std::size_t kRefillBytes = 2048;

// Blocks of sizes that come up now and then would slowly fill the cache to its bounds. So this
// often, a thread's go to the depot, and those that lay there since the last time go to the heap.
constexpr std::int64_t kSweepPeriod = 10 * kSecond;

[[gnu::tls_model("initial-exec")]] constinit thread_local std::int64_t next_emptying = 0;

constinit heap_t heap;

}  // namespace

class block_cache_t::depot_t {
 public:
  free_block_t* take(std::size_t index) noexcept {
    const std::lock_guard lock(mutex);
    return pop(index);
  }

  void put(std::size_t index, free_block_t* batch) noexcept {
    const std::size_t bytes = batch->batch_count * size_classes_t::bytes(index);
    const std::lock_guard lock(mutex);
    // Sizes that have gone out of use make way.
    for (std::size_t other = 0; other < batches_.size() && !fits(bytes); ++other) {
      while (other != index && (batches_[other] || idle_[other]) && !fits(bytes))
        free_batch(other, pop(other));
    }
    if (!fits(bytes)) {
      free_batch(index, batch);
      return;
    }
    batch->next_batch = std::exchange(batches_[index], batch);
    bytes_ += bytes;
  }

  void sweep(std::int64_t time) noexcept {
    const std::lock_guard lock(mutex);
    if (time < next_sweep_) return;
    next_sweep_ = time + kSweepPeriod;
    for (std::size_t index = 0; index < batches_.size(); ++index) {
      free_block_t* recent = std::exchange(batches_[index], nullptr);
      while (idle_[index]) free_batch(index, pop(index));
      idle_[index] = recent;
    }
  }

  mutex_t mutex;

 private:
  [[nodiscard]] bool fits(std::size_t bytes) const noexcept {
    return bytes_ + bytes <= kDepotBytes;
  }

  free_block_t* pop(std::size_t index) noexcept {
    free_block_t*& first = batches_[index] ? batches_[index] : idle_[index];
    if (!first) return nullptr;
    free_block_t* batch = std::exchange(first, first->next_batch);
    bytes_ -= batch->batch_count * size_classes_t::bytes(index);
    return batch;
  }

  static void free_batch(std::size_t index, free_block_t* batch) noexcept {
    while (batch) heap.free(index, std::exchange(batch, batch->next));
  }

  std::array<free_block_t*, size_classes_t::kCount> batches_{};
  std::array<free_block_t*, size_classes_t::kCount> idle_{};  ///< untouched since the last sweep
  std::size_t bytes_ = 0;
  std::int64_t next_sweep_ = 0;
};

constinit block_cache_t::depot_t block_cache_t::depot_;

void block_cache_t::lock_depot() noexcept {
  depot_.mutex.lock();
  heap.mutex.lock();
}

void block_cache_t::unlock_depot() noexcept {
  heap.mutex.unlock();
  depot_.mutex.unlock();
}

block_cache_t::free_block_t* block_cache_t::bin_t::take_batch(std::uint32_t count) noexcept {
  free_block_t* batch = first;
  free_block_t* last = batch;
  for (std::uint32_t taken = 1; taken < count; ++taken) last = last->next;
  first = std::exchange(last->next, nullptr);
  room += count;
  batch->batch_count = count;
  return batch;
}

void* block_cache_t::refill(std::size_t index) noexcept {
  bin_t* bin = open_bin(index);
  if (!bin) return heap.allocate(index);
  if (free_block_t* batch = depot_.take(index)) {
    bin->first = batch;
    bin->room -= static_cast<std::uint32_t>(batch->batch_count);
    return bin->pop();
  }
  // In the heap's order, which the processor can follow when they are later used in turn.
  free_block_t** end = &bin->first;
  for (std::size_t bytes = 0; bytes < kRefillBytes; bytes += size_classes_t::bytes(index)) {
    void* block = heap.allocate(index);
    if (!block) break;
    *end = new (block) free_block_t{};
    end = &(*end)->next;
    --bin->room;
  }
  return bin->first ? bin->pop() : nullptr;
}

void block_cache_t::discard(void* block, std::size_t size) noexcept {
  if (size < kBinBytes) {
    release(block, size);
  } else {
    std::free(block);
  }
}

void block_cache_t::overflow(std::size_t index, void* block) noexcept {
  bin_t* bin = open_bin(index);
  if (!bin) {
    heap.free(index, block);
    return;
  }
  if (bin->room == 0) depot_.put(index, bin->take_batch((bin->limit + 1) / 2));
  bin->push(block);
}

block_cache_t::bin_t* block_cache_t::open_bin(std::size_t index) noexcept {
  if (!bins_ && at_thread_exit<end_thread>()) {
    bins_ = static_cast<bins_t*>(std::calloc(1, sizeof(bins_t)));
  }
  if (!bins_) return nullptr;
  if (const std::int64_t time = now(); time >= next_emptying) {
    next_emptying = time + kSweepPeriod;
    depot_.sweep(time);
    empty_bins();
  }
  bin_t& bin = bins_->of_class[index];
  if (bin.limit != 0) return &bin;

  const std::size_t block_bytes = size_classes_t::bytes(index);
  const std::size_t limit = std::clamp<std::size_t>(kBinBytes / block_bytes, 1, kMaxBinBlocks);
  if (limit == 1 && bins_->granted_bytes + block_bytes > kThreadBytes) empty_bins();
  bins_->granted_bytes += limit * block_bytes;
  bin.room = bin.limit = static_cast<std::uint32_t>(limit);
  return &bin;
}

void block_cache_t::empty_bins() noexcept {
  for (std::size_t index = 0; index < size_classes_t::kCount; ++index) {
    bin_t& bin = bins_->of_class[index];
    if (bin.first) depot_.put(index, bin.take_batch(bin.limit - bin.room));
    bin = {};
  }
  bins_->granted_bytes = 0;
}

void block_cache_t::end_thread() noexcept {
  if (!bins_) return;
  empty_bins();
  std::free(std::exchange(bins_, nullptr));
}

}  // namespace tr::os
