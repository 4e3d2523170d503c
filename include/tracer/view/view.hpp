#pragma once

#include <optional>
#include <tracer/view/segment.hpp>

namespace tr::view {

/// A window on a segment. Copies share the bytes and keep them alive.
class view_t {
 public:
  view_t() = default;
  /// The whole of `owner`.
  explicit view_t(segment_ptr_t owner) noexcept
      : owner_(std::move(owner)), window_(owner_ ? bytes_t(owner_->bytes()) : bytes_t()) {}

  [[nodiscard]] std::size_t size() const noexcept { return window_.size(); }
  /// Only a host view's bytes may be read.
  [[nodiscard]] bytes_t bytes() const noexcept { return window_; }
  [[nodiscard]] const segment_ptr_t& owner() const noexcept { return owner_; }
  [[nodiscard]] bool is_host() const noexcept {
    return !owner_ || owner_->space() == space_t::host;
  }

  /// A driver calls these around a transfer, for the backend to see to this window's cache lines.
  void before_io(io_direction_t direction) const noexcept {
    if (owner_ && owner_->backend()) owner_->backend()->before_io(window_, direction);
  }
  void after_io(io_direction_t direction) const noexcept {
    if (owner_ && owner_->backend()) owner_->backend()->after_io(window_, direction);
  }

  /// A narrower window, or nothing if it would not fit in this one.
  [[nodiscard]] std::optional<view_t> subview(std::size_t offset,
                                              std::size_t length) const noexcept {
    if (offset > size() || length > size() - offset) return std::nullopt;
    view_t narrower = *this;
    narrower.window_ = window_.subspan(offset, length);
    return narrower;
  }

 private:
  segment_ptr_t owner_;
  bytes_t window_;
};

}  // namespace tr::view
