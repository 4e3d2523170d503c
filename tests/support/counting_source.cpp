#include "support/counting_source.hpp"

#include <cstdlib>

#include "support/test.hpp"

namespace tr::test {

counting_source_t::~counting_source_t() {
  assert_int_equal(live_blocks(), 0);
  assert_int_equal(live_bytes(), 0);
}

void* counting_source_t::try_alloc(std::size_t size) noexcept {
  void* block =
      grants_left_.fetch_sub(1, std::memory_order_relaxed) > 0 ? std::malloc(size) : nullptr;
  // Relaxed, so that counting orders no threads and hides no race from ThreadSanitizer.
  (block ? drawn_ : refused_).fetch_add(1, std::memory_order_relaxed);
  if (!block) return nullptr;
  live_blocks_.fetch_add(1, std::memory_order_relaxed);
  live_bytes_.fetch_add(size, std::memory_order_relaxed);
  return block;
}

void counting_source_t::release(void* block, std::size_t size) noexcept {
  live_blocks_.fetch_sub(1, std::memory_order_relaxed);
  live_bytes_.fetch_sub(size, std::memory_order_relaxed);
  std::free(block);
}

}  // namespace tr::test
