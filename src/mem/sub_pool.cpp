#include <tracer/mem/sub_pool.hpp>

// The root may be the application's code, so it is called outside the guard.
namespace tr::mem {

void* sub_pool_t::try_alloc(std::size_t size) noexcept {
  {
    const guard_scope_t lock(guard_);
    if (size > allowance_) return stats_.count_request(nullptr, size);
    allowance_ -= size;
  }
  void* block = root_.try_alloc(size);
  const guard_scope_t lock(guard_);
  if (!block) allowance_ += size;
  return stats_.count_request(block, size);
}

void sub_pool_t::release(void* block, std::size_t size) noexcept {
  root_.release(block, size);
  const guard_scope_t lock(guard_);
  allowance_ += size;
  stats_.count_release(size);
}

}  // namespace tr::mem
