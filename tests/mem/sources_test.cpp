#include <csignal>
#include <cstring>
#include <random>
#include <thread>
#include <tracer/mem/heap_source.hpp>
#include <tracer/mem/pools.hpp>
#include <tracer/mem/sub_pool.hpp>
#include <tracer/mem/synchronized_source.hpp>
#include <vector>

#include "support/counting_source.hpp"
#include "support/test.hpp"

namespace tr::mem {
namespace {

using test::counting_source_t;
using small_classes_t = listed_size_classes_t<16, 48, 128>;

struct tally_t {
  std::size_t granted = 0;
  std::size_t refused = 0;
  std::size_t peak_bytes = 0;
  bool intact = true;
};

/// Draws and releases at random, checking that blocks are aligned and do not overlap.
tally_t exercise(block_source_t& source, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<mut_bytes_t> held;
  std::size_t bytes = 0;
  tally_t tally;
  const auto mark = [seed](mut_bytes_t block) { return std::byte(block.size() + seed); };
  for (int step = 0; step < 5000 || !held.empty(); ++step) {
    if (step < 5000 && (held.empty() || random() % 2 == 0)) {
      const std::size_t size = random() % 200;
      auto* block = static_cast<std::byte*>(source.try_alloc(size));
      ++(block ? tally.granted : tally.refused);
      if (!block) continue;
      tally.intact &= is_aligned(block);
      std::ranges::fill(held.emplace_back(block, size), mark({block, size}));
      tally.peak_bytes = std::max(tally.peak_bytes, bytes += size);
    } else {
      std::swap(held[random() % held.size()], held.back());
      const mut_bytes_t block = held.back();
      held.pop_back();
      tally.intact &= std::ranges::count(block, mark(block)) == std::ssize(block);
      bytes -= block.size();
      source.release(block.data(), block.size());
    }
  }
  return tally;
}

template <block_source Source>
void check_source(Source&& source) {
  const tally_t tally = exercise(source, 1);
  assert_true(tally.intact);
  assert_in_range(tally.granted, 100, 5000);
  assert_int_equal(source.stats().granted, tally.granted);
  assert_int_equal(source.stats().refused, tally.refused);
  assert_int_equal(source.stats().peak_bytes, tally.peak_bytes);
  assert_int_equal(source.stats().blocks_in_use, 0);
  assert_int_equal(source.stats().bytes_in_use, 0);
}

TEST(every_source_gives_aligned_separate_blocks_and_counts_them) {
  counting_source_t heap;
  std::vector<std::byte> storage(20'001);
  const mut_bytes_t unaligned = mut_bytes_t(storage).subspan(3);
  check_source(heap_source_t());
  check_source(bump_source_t(unaligned));
  check_source(static_pool_t(unaligned, 150));
  check_source(class_pool_t<>(heap));
  check_source(class_pool_t<small_classes_t>(heap));
  check_source(sub_pool_t(heap, 2000));
  check_source(synchronized_source_t<static_pool_t>(unaligned, 150));
}

TEST(a_bump_source_takes_back_its_newest_block_or_all_of_them) {
  alignas(kBlockAlignment) std::array<std::byte, 4 * kBlockAlignment> storage{};
  bump_source_t source(storage);
  assert_null(source.try_alloc(SIZE_MAX));
  void* first = source.try_alloc(1);
  void* second = source.try_alloc(0);
  void* third = source.try_alloc(2 * kBlockAlignment);
  assert_non_null(third);
  assert_null(source.try_alloc(0));
  source.release(first, 1);
  assert_int_equal(source.bytes_left(), 0);
  source.release(third, 2 * kBlockAlignment);
  assert_int_equal(source.bytes_left(), 2 * kBlockAlignment);
  source.release(second, 0);
  assert_int_equal(source.bytes_left(), storage.size());
  assert_null(bump_source_t(mut_bytes_t(storage).subspan(1, 3)).try_alloc(1));
}

TEST(a_full_static_pool_refuses_until_a_block_returns) {
  alignas(kBlockAlignment) std::array<std::byte, 128> storage{};
  static_pool_t pool(storage, 64);
  assert_null(pool.try_alloc(65));
  void* first = pool.try_alloc(64);
  assert_non_null(pool.try_alloc(1));
  assert_null(pool.try_alloc(1));
  pool.release(first, 64);
  assert_ptr_equal(pool.try_alloc(10), first);
}

TEST(a_class_pool_reuses_a_block_within_its_class_and_passes_large_ones_on) {
  counting_source_t heap;
  class_pool_t<small_classes_t> pool(heap);
  void* block = pool.try_alloc(17);
  assert_int_equal(heap.live_bytes(), 48);
  pool.release(block, 17);
  assert_ptr_equal(pool.try_alloc(48), block);
  pool.release(block, 48);
  pool.release(pool.try_alloc(129), 129);
  assert_int_equal(heap.drawn(), 2);
  assert_int_equal(heap.live_bytes(), 48);
  pool.trim();
  assert_int_equal(heap.live_bytes(), 0);
}

TEST(a_sub_pool_keeps_its_limit_and_loses_none_of_it_when_the_root_refuses) {
  counting_source_t root;
  sub_pool_t pool(root, 100);
  root.fail_after(0);
  assert_null(pool.try_alloc(100));
  root.recover();
  void* block = pool.try_alloc(100);
  assert_non_null(block);
  assert_null(pool.try_alloc(1));
  pool.release(block, 100);
  assert_int_equal(pool.stats().refused, 2);
  assert_int_equal(root.drawn(), 1);
}

TEST(threads_share_a_synchronized_source_through_a_sub_pool) {
  heap_source_t heap;
  synchronized_source_t<class_pool_t<>> shared(heap);
  sub_pool_t pool(shared, 5000);
  tally_t theirs;
  std::thread other([&] { theirs = exercise(pool, 1); });
  const tally_t ours = exercise(pool, 2);
  other.join();
  assert_true(ours.intact && theirs.intact);
  assert_int_equal(shared.stats().granted, ours.granted + theirs.granted);
  assert_in_range(pool.stats().peak_bytes, 1, 5000);
}

TEST(an_interrupt_waits_until_the_last_critical_guard_is_unlocked) {
  static volatile std::sig_atomic_t interrupts = 0;
  const auto before = std::signal(SIGUSR1, [](int) { interrupts = interrupts + 1; });
  config_t::critical_guard_t first;
  config_t::critical_guard_t second;
  first.lock();
  second.lock();
  std::raise(SIGUSR1);
  first.unlock();
  const int while_held = interrupts;
  second.unlock();
  std::signal(SIGUSR1, before);
  assert_int_equal(while_held, 0);
  assert_int_equal(interrupts, 1);
}

}  // namespace
}  // namespace tr::mem
