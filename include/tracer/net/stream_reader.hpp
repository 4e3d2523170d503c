#pragma once

#include <array>
#include <tracer/graph/value.hpp>
#include <tracer/wire/status.hpp>

namespace tr::net {

/// Cuts a byte stream into frames, each after its u32 length. A frame that arrives whole is read in
/// place. One that does not is gathered in a block of its own, which its value may keep.
class stream_reader_t {
 public:
  stream_reader_t(mem::block_source_t& source, std::size_t max_frame) noexcept
      : source_(source), max_frame_(max_frame) {}

  /// Calls `sink(frame, block)` for each frame that `bytes` completes; `block` may be null. After a
  /// failure, too_large or backpressure, the stream cannot go on.
  template <class Sink>
  [[nodiscard]] status_t feed(bytes_t bytes, Sink&& sink) noexcept {
    while (!bytes.empty()) {
      if (head_size_ == 0 && bytes.size() >= kPrefixBytes) {
        const std::size_t length = wire::load<std::uint32_t>(bytes.data());
        if (length <= bytes.size() - kPrefixBytes && length <= max_frame_) [[likely]] {
          sink(bytes.subspan(kPrefixBytes, length), nullptr);
          bytes = bytes.subspan(kPrefixBytes + length);
          continue;
        }
      }
      if (const status_t status = gather(bytes); failed(status)) return status;
      hand_over(sink);
    }
    return status_t::ok;
  }

  /// Where the rest of the frame under way may be received directly; empty if there is none.
  [[nodiscard]] mut_bytes_t landing() const noexcept {
    return block_ ? block_->fill().subspan(block_filled_) : mut_bytes_t();
  }
  /// After `size` bytes were received into `landing()`.
  template <class Sink>
  void landed(std::size_t size, Sink&& sink) noexcept {
    block_filled_ += size;
    hand_over(sink);
  }

  /// The length of the last frame that was gathered.
  [[nodiscard]] std::size_t gathered_length() const noexcept {
    return wire::load<std::uint32_t>(head_.data());
  }
  [[nodiscard]] bool is_mid_frame() const noexcept { return head_size_ != 0; }

 private:
  static constexpr std::size_t kPrefixBytes = 4;
  // Enough of a frame to see where its payload starts, so that it can be aligned.
  static constexpr std::size_t kHeadBytes = 252;

  status_t gather(bytes_t& bytes) noexcept;

  template <class Sink>
  void hand_over(Sink& sink) noexcept {
    if (block_ && landing().empty()) {
      const mem::ref_t<graph::value_t> block = std::move(block_);
      head_size_ = 0;
      sink(block->payload(), block.get());
    } else if (head_size_ >= kPrefixBytes && head_size_ - kPrefixBytes == gathered_length()) {
      sink(bytes_t(head_).first(std::exchange(head_size_, 0)).subspan(kPrefixBytes), nullptr);
    }
  }

  mem::block_source_t& source_;
  std::size_t max_frame_;
  std::array<std::byte, kPrefixBytes + kHeadBytes> head_{};
  std::size_t head_size_ = 0;
  mem::ref_t<graph::value_t> block_;
  std::size_t block_filled_ = 0;
};

}  // namespace tr::net
