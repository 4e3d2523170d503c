#include "ring.hpp"

namespace tr::graph {

bool ring_t::resize(std::size_t depth, std::size_t max_bytes) noexcept {
  if (depth != entries_.size()) {
    mem::vector_t<value_ref_t> entries(entries_.source());
    if (!entries.extend(depth)) return false;
    while (size_ > depth) pop();
    for (std::size_t index = 0; index < size_; ++index) entries[index] = std::move(at(index));
    entries_ = std::move(entries);
    first_ = 0;
  }
  max_bytes_ = max_bytes;
  shed_bytes();
  return true;
}

bool ring_t::has_room(const value_t& value) const noexcept {
  const bool full = size_ == entries_.size();
  if (full && undelivered_ == size_) return false;
  return bytes_ - (full ? at(0)->footprint() : 0) + value.footprint() <= max_bytes_;
}

void ring_t::push(const value_t& value, bool delivered) noexcept {
  if (size_ == entries_.size()) pop();
  at(size_++) = value_ref_t::retain(&value);
  bytes_ += value.footprint();
  // Behind an assign that raced with it, a write is delivered again rather than hide that assign.
  if (!delivered || undelivered_ != 0) ++undelivered_;
  shed_bytes();
}

void ring_t::shed_bytes() noexcept {
  for (; bytes_ > max_bytes_ && size_ > 1; ++lost) pop();
}

value_ref_t ring_t::pop() noexcept {
  value_ref_t oldest = std::move(at(0));
  if (undelivered_ == size_) {
    --undelivered_;
    ++missed_;
  }
  first_ = (first_ + 1) % entries_.size();
  --size_;
  bytes_ -= oldest->footprint();
  return oldest;
}

value_ref_t ring_t::next_to_deliver(std::uint64_t& missed) noexcept {
  missed = std::exchange(missed_, 0);
  return undelivered_ != 0 ? at(size_ - undelivered_--) : value_ref_t();
}

}  // namespace tr::graph
