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

segment_ptr_t segment_t::allocate(mem::block_source_t& source, mem::mem_backend_t& backend,
                                  std::size_t size) noexcept {
  segment_ptr_t segment = borrow(source, {}, {}, backend.space());
  void* bytes = segment ? backend.try_alloc(size) : nullptr;
  if (!bytes) return {};
  segment->bytes_ = {static_cast<std::byte*>(bytes), size};
  segment->backend_ = &backend;
  return segment;
}

segment_ptr_t segment_t::borrow(mem::block_source_t& source, mut_bytes_t bytes, hook_t<> returned,
                                space_t space) noexcept {
  void* block = mem::draw(source, sizeof(segment_t));
  if (!block) return {};
  return segment_ptr_t::adopt(new (block)
                                  segment_t(source, sizeof(segment_t), bytes, returned, space));
}

segment_ptr_t segment_t::borrow_const(mem::block_source_t& source, bytes_t bytes,
                                      hook_t<> returned) noexcept {
  segment_ptr_t segment =
      borrow(source, {const_cast<std::byte*>(bytes.data()), bytes.size()}, returned);
  if (segment) segment->is_const_ = true;
  return segment;
}

void segment_t::destroy() noexcept {
  if (backend_) backend_->release(bytes_.data(), bytes_.size());
  returned_();
  mem::give_back(source_, this, block_bytes_);
}

}  // namespace tr::view
