#include <tracer/mem/pools.hpp>

namespace tr::mem {
namespace {

// Even an empty block has an address of its own.
std::size_t stride(std::size_t size) noexcept { return align_up(std::max<std::size_t>(size, 1)); }

}  // namespace

void* bump_source_t::try_alloc(std::size_t size) noexcept {
  if (size > bytes_left() || bytes_left() == 0) return stats_.count_request(nullptr, size);
  return stats_.count_request(&storage_[std::exchange(used_, used_ + stride(size))], size);
}

void bump_source_t::release(void* block, std::size_t size) noexcept {
  stats_.count_release(size);
  if (stats_.blocks_in_use == 0) {
    used_ = 0;
  } else if (static_cast<std::byte*>(block) + stride(size) == storage_.data() + used_) {
    used_ -= stride(size);
  }
}

void* static_pool_t::try_alloc(std::size_t size) noexcept {
  if (size > block_bytes_) return stats_.count_request(nullptr, size);
  void* block = free_.pop();
  return stats_.count_request(block ? block : untouched_.try_alloc(block_bytes_), size);
}

void static_pool_t::release(void* block, std::size_t size) noexcept {
  stats_.count_release(size);
  free_.push(block);
}

}  // namespace tr::mem
