#pragma once

#include <tracer/wire/grammar.hpp>

namespace tr::wire {

/// One TLV of a frame that arrived as a rope. Its own header, extent and CRC have been checked, and
/// each child's are when it is reached. Copies and children share the frame and keep it alive.
class lazy_node_t {
 public:
  class children_t;

  /// The outermost TLV of `frame`, after the ingress check. It draws one block from the rope's
  /// source, and without it fails with `backpressure`; reading children draws none.
  static result_t<lazy_node_t> open(view::rope_t frame) noexcept;

  [[nodiscard]] header_t header() const noexcept { return header_; }
  /// An opaque TLV has none.
  [[nodiscard]] children_t children() const noexcept;

  /// Ropes that keep only their own links alive, and so may outlast the rest of the frame.
  [[nodiscard]] result_t<view::rope_t> whole() const noexcept {
    return share(offset_, static_cast<std::size_t>(header_.total_size()));
  }
  [[nodiscard]] result_t<view::rope_t> body() const noexcept {
    return share(body_offset(), header_.length);
  }
  [[nodiscard]] result_t<view::rope_t> timestamp() const noexcept {
    return share(body_offset() + header_.length, header_.timestamp_size());
  }

  /// The number in a VALUE of exactly this width.
  template <std::integral T>
  [[nodiscard]] std::optional<T> number() const noexcept {
    if (header_.type != type_t::value || header_.length != sizeof(T)) return std::nullopt;
    return rope_cursor_t(cursor_).read<T>(body_offset());
  }

 private:
  struct frame_t {
    explicit frame_t(view::rope_t rope) noexcept : rope(std::move(rope)) {}
    void retain() noexcept { refs.add(); }
    void release() noexcept;

    view::rope_t rope;
    mem::ref_count_t<> refs;
  };

  lazy_node_t(mem::ref_t<frame_t> frame, rope_cursor_t cursor, std::size_t offset,
              header_t header) noexcept
      : frame_(std::move(frame)), cursor_(cursor), offset_(offset), header_(header) {}

  [[nodiscard]] std::size_t body_offset() const noexcept { return offset_ + header_.size(); }
  [[nodiscard]] result_t<view::rope_t> share(std::size_t offset, std::size_t length) const noexcept;

  mem::ref_t<frame_t> frame_;
  rope_cursor_t cursor_;
  std::size_t offset_;
  header_t header_;
};

/// What `reader_t` is to flat bytes.
class lazy_node_t::children_t {
 public:
  /// The next child; nothing at the end, or at a fault, which `status` then gives.
  std::optional<lazy_node_t> next() noexcept;
  [[nodiscard]] status_t status() const noexcept { return status_; }

 private:
  friend class lazy_node_t;
  explicit children_t(const lazy_node_t& parent) noexcept;

  mem::ref_t<frame_t> frame_;
  rope_cursor_t cursor_;
  std::size_t at_;
  std::size_t end_;
  status_t status_ = status_t::ok;
};

}  // namespace tr::wire
