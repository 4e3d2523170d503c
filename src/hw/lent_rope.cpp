#include <tracer/hw/lent_rope.hpp>

namespace tr::hw {

using view::segment_t;

lent_rope_t::lent_rope_t(mem::block_source_t& source, hook_t<> returned) noexcept
    : lease_(segment_t::borrow(source, {}, returned)),
      unleased_(lease_ ? hook_t<>() : returned),
      rope_(source),
      ok_(lease_) {}

void lent_rope_t::add(bytes_t buffer) noexcept {
  if (!ok_ || buffer.empty()) return;
  view::segment_ptr_t link =
      segment_t::borrow_const(rope_.source(), buffer, bind_hook<&segment_t::release>(lease_.get()));
  if (link) lease_->retain();
  add(std::move(link));
}

void lent_rope_t::add(view::segment_ptr_t link) noexcept {
  ok_ = ok_ && link && rope_.append(view::view_t(std::move(link)));
}

std::expected<view::rope_t, view::rope_error_t> lent_rope_t::finish() noexcept {
  if (!ok_) return std::unexpected(view::rope_error_t::no_memory);
  return std::move(rope_);
}

}  // namespace tr::hw
