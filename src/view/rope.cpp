#include <algorithm>
#include <tracer/view/rope.hpp>

namespace tr::view {

bool rope_t::is_host() const noexcept { return std::ranges::all_of(links(), &view_t::is_host); }

void rope_t::swap(rope_t& other) noexcept {
  std::swap(inline_, other.inline_);
  std::swap(inline_count_, other.inline_count_);
  std::swap(spilled_, other.spilled_);
  std::swap(size_, other.size_);
}

bool rope_t::make_room(std::size_t count) noexcept {
  if (spilled_.empty() && count <= inline_.size() - inline_count_) return true;
  return spilled_.reserve_more(inline_count_ + count);
}

void rope_t::push(view_t link) noexcept {
  size_ += link.size();
  if (spilled_.empty() && inline_count_ < inline_.size()) {
    inline_[inline_count_++] = std::move(link);
    return;
  }
  for (view_t& held : std::span(inline_).first(std::exchange(inline_count_, 0))) {
    (void)spilled_.push_back(std::move(held));
  }
  (void)spilled_.push_back(std::move(link));
}

bool rope_t::append(view_t link) noexcept {
  if (link.size() == 0) return true;
  if (!make_room(1)) return false;
  push(std::move(link));
  return true;
}

bool rope_t::concat(const rope_t& other) noexcept {
  const std::size_t count = other.links().size();
  if (!make_room(count)) return false;
  // By index, since pushing may move the links of a rope that is joined to itself.
  for (std::size_t at = 0; at < count; ++at) push(other.links()[at]);
  return true;
}

std::expected<rope_t, rope_error_t> rope_t::subrope(std::size_t offset,
                                                    std::size_t length) const noexcept {
  if (offset > size_ || length > size_ - offset) return std::unexpected(rope_error_t::out_of_range);
  rope_t part(spilled_.source());
  for (const view_t& link : links()) {
    if (length == 0) break;
    const std::size_t skipped = std::min(offset, link.size());
    const std::size_t taken = std::min(length, link.size() - skipped);
    if (!part.append(link.subview(skipped, taken).value_or(view_t()))) {
      return std::unexpected(rope_error_t::no_memory);
    }
    offset -= skipped;
    length -= taken;
  }
  return part;
}

std::expected<view_t, rope_error_t> rope_t::try_flatten(mem::block_source_t& into) const noexcept {
  if (!is_host()) return std::unexpected(rope_error_t::not_host);
  if (size_ == 0) return view_t();
  segment_ptr_t flat = segment_t::allocate(into, size_);
  if (!flat) return std::unexpected(rope_error_t::no_memory);
  std::byte* to = flat->bytes().data();
  for (const view_t& link : links()) to = copy_bytes(to, link.bytes());
  return view_t(std::move(flat));
}

std::expected<view_t, rope_error_t> rope_t::try_materialize() const noexcept {
  if (links().size() == 1 && is_host()) return links().front();
  return try_flatten();
}

}  // namespace tr::view
