#include "os/block_cache.hpp"

#include <malloc.h>
#include <semaphore.h>

#include <atomic>
#include <cstring>
#include <random>
#include <set>
#include <span>
#include <thread>
#include <tracer/mem/placement.hpp>
#include <vector>

#include "support/test.hpp"

// The linker sends this program's own calls to the heap here, and so the cache's.
namespace {

std::atomic<std::size_t> heap_calls = 0;
std::atomic<std::size_t> heap_bytes = 0;
std::atomic<bool> heap_is_full = false;
// The cache's clock, which stands still unless a test moves it.
std::atomic<time_t> seconds = 1;

void* counted(void* block) {
  heap_calls.fetch_add(1, std::memory_order_relaxed);
  heap_bytes.fetch_add(malloc_usable_size(block), std::memory_order_relaxed);
  return block;
}

}  // namespace

extern "C" {
void* __real_malloc(std::size_t size);
void* __real_calloc(std::size_t count, std::size_t size);
int __real_posix_memalign(void** block, std::size_t alignment, std::size_t size);
void __real_free(void* block);

void* __wrap_malloc(std::size_t size) {
  return heap_is_full ? nullptr : counted(__real_malloc(size));
}
void* __wrap_calloc(std::size_t count, std::size_t size) {
  return heap_is_full ? nullptr : counted(__real_calloc(count, size));
}
int __wrap_posix_memalign(void** block, std::size_t alignment, std::size_t size) {
  const int error = heap_is_full ? ENOMEM : __real_posix_memalign(block, alignment, size);
  if (error == 0) counted(*block);
  return error;
}
int __wrap_clock_gettime(clockid_t /*clock*/, timespec* time) {
  *time = {.tv_sec = seconds, .tv_nsec = 0};
  return 0;
}
void __wrap_free(void* block) {
  heap_bytes.fetch_sub(malloc_usable_size(block), std::memory_order_relaxed);
  __real_free(block);
}
}

namespace tr::os {
namespace {

constexpr std::size_t kMiB = std::size_t{1} << 20;
constexpr std::size_t kThreadBound = 16 * kMiB;
constexpr std::size_t kDepotBound = 32 * kMiB;
// The heap's own rounding, on top of the sizes that the cache counts.
constexpr std::size_t kSlack = 2 * kMiB;

using blocks_t = std::vector<void*>;

blocks_t draw_many(std::size_t count, std::size_t size) {
  blocks_t blocks(count);
  for (void*& block : blocks) block = block_cache.try_alloc(size);
  return blocks;
}

void release_all(const blocks_t& blocks, std::size_t size) {
  for (void* block : blocks) block_cache.release(block, size);
}

// Each test draws on a new thread, whose cache starts empty and is gone afterwards.
template <class Body>
void on_a_new_thread(Body body) {
  std::thread(body).join();
}

TEST(small_blocks_drawn_in_a_row_share_no_cache_line) {
  std::size_t shared = 0;
  on_a_new_thread([&] {
    for (const std::size_t size : {24, 33, 52, 64, 96, 300, 1024}) {
      const blocks_t blocks = draw_many(400, size);
      std::set<std::uintptr_t> lines;
      for (void* block : blocks) {
        const auto start = reinterpret_cast<std::uintptr_t>(block);
        for (std::uintptr_t line = start / 64; line <= (start + size - 1) / 64; ++line) {
          shared += lines.insert(line).second ? 0 : 1;
        }
      }
      release_all(blocks, size);
    }
  });
  assert_int_equal(shared, 0);
}

TEST(a_burst_of_small_blocks_is_packed_tightly_and_goes_back_to_the_heap) {
  for (const std::size_t size : {32, 960}) {
    std::size_t growth = 0;
    std::size_t repeats = 0;
    on_a_new_thread([&] {
      const std::size_t before = heap_bytes;
      blocks_t blocks = draw_many(50'000, size);
      growth = (heap_bytes - before) / blocks.size();
      release_all(blocks, size);
      std::ranges::sort(blocks);
      repeats = std::ranges::unique(blocks).size();
    });
    assert_in_range(growth, 1, size + (size / 16));
    assert_int_equal(repeats, 0);
    assert_in_range(heap_bytes.load(), 1, kDepotBound + kSlack);
  }
}

TEST(live_blocks_are_aligned_and_never_overlap) {
  std::size_t faults = 0;
  on_a_new_thread([&] {
    std::mt19937 random(5);
    std::array<std::span<char>, 255> live{};
    const auto release = [&](std::size_t slot) {
      if (!live[slot].data()) return;
      for (const char byte : live[slot]) faults += byte == static_cast<char>(slot) ? 0 : 1;
      block_cache.release(live[slot].data(), live[slot].size());
    };
    for (int step = 0; step < 10'000; ++step) {
      const std::size_t slot = random() % live.size();
      const std::size_t size = random() % (std::size_t{2} << (random() % 13));
      release(slot);
      live[slot] = {static_cast<char*>(block_cache.try_alloc(size)), size};
      faults += mem::is_aligned(live[slot].data()) ? 0 : 1;
      std::memset(live[slot].data(), static_cast<int>(slot), size);
    }
    for (std::size_t slot = 0; slot < live.size(); ++slot) release(slot);
  });
  assert_int_equal(faults, 0);
}

TEST(a_warm_thread_calls_no_malloc_at_any_size) {
  for (const std::size_t size :
       {std::size_t{0}, std::size_t{64}, std::size_t{5000}, kMiB, 12 * kMiB}) {
    std::size_t calls = 0;
    on_a_new_thread([&] {
      // Two at once, as when a new value displaces a stored one.
      release_all(draw_many(2, size), size);
      const std::size_t warm = heap_calls;
      for (int round = 0; round < 1000; ++round) release_all(draw_many(2, size), size);
      calls = heap_calls - warm;
    });
    assert_int_equal(calls, 0);
  }
}

TEST(blocks_freed_on_another_thread_come_back_without_malloc) {
  constexpr std::size_t kSize = 200;
  constexpr int kWarmRounds = 200;
  constexpr int kRounds = 2 * kWarmRounds;
  blocks_t handed_over;
  // Not std::binary_semaphore, which can miss a wake-up in g++ 12.
  sem_t full;
  sem_t empty;
  sem_init(&full, 0, 0);
  sem_init(&empty, 0, 0);
  std::size_t warm = 0;
  std::thread consumer([&] {
    for (int round = 0; round < kRounds; ++round) {
      sem_wait(&full);
      release_all(handed_over, kSize);
      sem_post(&empty);
    }
  });
  on_a_new_thread([&] {
    for (int round = 0; round < kRounds; ++round) {
      if (round == kWarmRounds) warm = heap_calls;
      handed_over = draw_many(1000, kSize);
      sem_post(&full);
      sem_wait(&empty);
    }
  });
  consumer.join();
  assert_int_equal(heap_calls.load(), warm);
}

TEST(an_ended_threads_blocks_serve_the_next_thread) {
  constexpr std::size_t kSize = 3000;
  on_a_new_thread([] { release_all(draw_many(50, kSize), kSize); });
  const std::size_t bytes = heap_bytes;
  for (int thread = 0; thread < 20; ++thread) {
    on_a_new_thread([] { release_all(draw_many(50, kSize), kSize); });
  }
  assert_int_equal(heap_bytes.load(), bytes);
}

TEST(the_cache_is_bounded_after_a_burst_of_every_size) {
  constexpr std::size_t kLargest = 8 * kMiB;
  std::size_t most = 0;
  on_a_new_thread([&] {
    for (std::size_t size = 4096; size <= kLargest; size += size / 4) {
      release_all(draw_many(std::min<std::size_t>(64 * kMiB / size, 500), size), size);
      most = std::max(most, heap_bytes.load());
    }
  });
  assert_in_range(most, 1, kThreadBound + kLargest + kDepotBound + kSlack);
  assert_in_range(heap_bytes.load(), 1, kDepotBound + kSlack);
}

TEST(a_size_in_use_displaces_those_that_filled_the_depot) {
  constexpr std::size_t kSize = 100'000;
  std::size_t calls = 0;
  on_a_new_thread([&] {
    release_all(draw_many(40, kMiB), kMiB);
    release_all(draw_many(100, kSize), kSize);
    const std::size_t warm = heap_calls;
    release_all(draw_many(100, kSize), kSize);
    calls = heap_calls - warm;
  });
  assert_int_equal(calls, 0);
}

TEST(sizes_that_are_no_longer_used_go_back_to_the_heap_and_others_stay) {
  constexpr std::size_t kSize = 200'000;
  std::size_t calls = 0;
  std::size_t bytes = 0;
  const auto work_for_a_while = [] {
    for (const time_t end = seconds + 40; seconds != end; ++seconds) {
      release_all(draw_many(4, kSize), kSize);
    }
  };
  on_a_new_thread([&] {
    work_for_a_while();
    for (std::size_t size = kMiB; size <= 3 * kMiB; size += kMiB) {
      release_all(draw_many(3, size), size);
    }
    const std::size_t warm = heap_calls;
    work_for_a_while();
    calls = heap_calls - warm;
    bytes = heap_bytes;
  });
  assert_int_equal(calls, 0);
  assert_in_range(bytes, 4 * kSize, kMiB);
}

TEST(a_full_heap_or_an_impossible_size_gives_null_and_release_still_works) {
  constexpr std::size_t kSize = 40 * kMiB;
  assert_null(block_cache.try_alloc(mem::kMaxBlockBytes + 1));
  assert_null(block_cache.try_alloc(SIZE_MAX));

  void* held = nullptr;
  on_a_new_thread([&] { held = block_cache.try_alloc(kSize); });
  const std::size_t bytes = heap_bytes;
  void* refused = &held;
  heap_is_full = true;
  on_a_new_thread([&] {
    refused = block_cache.try_alloc(kSize);
    block_cache.release(held, kSize);
  });
  heap_is_full = false;
  assert_null(refused);
  assert_in_range(heap_bytes.load(), 0, bytes - kSize);
}

}  // namespace
}  // namespace tr::os
