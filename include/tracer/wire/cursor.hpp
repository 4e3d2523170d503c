#pragma once

#include <algorithm>
#include <tracer/view/rope.hpp>

// The grammar reads through a cursor, so that flat bytes and ropes share it.
namespace tr::wire {

class flat_cursor_t {
 public:
  explicit flat_cursor_t(bytes_t bytes) noexcept : bytes_(bytes) {}

  [[nodiscard]] std::size_t size() const noexcept { return bytes_.size(); }

  /// Visits `length` bytes from `offset`, in contiguous pieces.
  template <class Visit>
  void walk(std::size_t offset, std::size_t length, Visit visit) const noexcept {
    visit(bytes_t(bytes_.data() + offset, length));
  }

  template <class T>
  [[nodiscard]] T read(std::size_t offset) const noexcept {
    T number;
    std::memcpy(&number, bytes_.data() + offset, sizeof number);
    return number;
  }

 private:
  bytes_t bytes_;
};

/// Remembers its link, so that reading in order costs no search.
class rope_cursor_t {
 public:
  explicit rope_cursor_t(const view::rope_t& rope) noexcept
      : link_(rope.links().data()), size_(rope.size()) {}

  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  template <class Visit>
  void walk(std::size_t offset, std::size_t length, Visit visit) noexcept {
    walk_links(offset, length, [&](const view::view_t& link, std::size_t from, std::size_t size) {
      visit(link.bytes().subspan(from, size));
    });
  }

  /// As `walk`, giving each piece as its link, and its offset and size there.
  template <class Visit>
  void walk_links(std::size_t offset, std::size_t length, Visit visit) noexcept {
    while (length != 0) {
      while (offset < link_start_) link_start_ -= (--link_)->size();
      while (offset - link_start_ >= link_->size()) link_start_ += (link_++)->size();
      const std::size_t skipped = offset - link_start_;
      const std::size_t taken = std::min(length, link_->size() - skipped);
      visit(*link_, skipped, taken);
      offset += taken;
      length -= taken;
    }
  }

  template <class T>
  [[nodiscard]] T read(std::size_t offset) noexcept {
    T number{};
    auto* to = reinterpret_cast<std::byte*>(&number);
    walk(offset, sizeof number, [&](bytes_t piece) { to = copy_bytes(to, piece); });
    return number;
  }

 private:
  const view::view_t* link_;
  std::size_t link_start_ = 0;
  std::size_t size_;
};

}  // namespace tr::wire
