#include <algorithm>
#include <tracer/view/rope.hpp>

namespace tr::view {

bool rope_t::is_host() const noexcept { return std::ranges::all_of(links(), &view_t::is_host); }

bool rope_t::append(view_t link) noexcept {
  const std::size_t added = link.size();
  if (added == 0) return true;
  if (spilled_.empty() && inline_count_ < inline_.size()) {
    inline_[inline_count_++] = std::move(link);
  } else {
    if (!spilled_.reserve_more(inline_count_ + 1)) return false;
    for (view_t& held : std::span(inline_).first(inline_count_)) {
      (void)spilled_.push_back(std::move(held));
    }
    inline_count_ = 0;
    (void)spilled_.push_back(std::move(link));
  }
  size_ += added;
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

std::expected<view_t, rope_error_t> rope_t::try_flatten() const noexcept {
  if (!is_host()) return std::unexpected(rope_error_t::not_host);
  if (size_ == 0) return view_t();
  segment_ptr_t flat = segment_t::allocate(spilled_.source(), size_);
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
