#include <tracer/mem/draw.hpp>
#include <tracer/mem/placement.hpp>
#include <tracer/view/segment.hpp>

namespace tr::view {

segment_ptr_t segment_t::allocate(mem::block_source_t& source, std::size_t size) noexcept {
  constexpr std::size_t kOffset = mem::payload_offset<segment_t>();
  if (size > mem::kMaxBlockBytes - kOffset) return {};
  auto* block = static_cast<std::byte*>(mem::draw(source, kOffset + size));
  if (!block) return {};
  const mut_bytes_t bytes(block + kOffset, size);
  return segment_ptr_t::adopt(new (block)
                                  segment_t(source, kOffset + size, bytes, {}, space_t::host));
}

segment_ptr_t segment_t::borrow(mem::block_source_t& source, mut_bytes_t bytes, hook_t<> returned,
                                space_t space) noexcept {
  void* block = mem::draw(source, sizeof(segment_t));
  if (!block) return {};
  return segment_ptr_t::adopt(new (block)
                                  segment_t(source, sizeof(segment_t), bytes, returned, space));
}

void segment_t::destroy() noexcept {
  returned_();
  mem::give_back(source_, this, block_bytes_);
}

}  // namespace tr::view
