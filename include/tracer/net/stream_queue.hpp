#pragma once

#include <tracer/mem/vector.hpp>
#include <tracer/net/link.hpp>

namespace tr::net {

/// Frames waiting for a byte stream, each after its u32 length. Small values are copied into one
/// batch; large ones are retained and written from their own block.
class stream_queue_t {
 public:
  explicit stream_queue_t(mem::block_source_t& source) noexcept : batch_(source), shared_(source) {}

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }

  /// False, changing nothing, without memory.
  [[nodiscard]] bool push(const frame_t& frame) noexcept {
    if (frame.run == 0 || frame.run != open_run_) return push_whole(frame);
    const wire::header_t header = frame.value->header();
    const std::size_t added = wire::kMinHeaderBytes + header.length;
    const std::size_t length = batch_.size() - open_at_ - kPrefixBytes + added;
    if (length > frame.run_bytes || header.length >= config_t::kShareThresholdBytes ||
        header.type != wire::type_t::value || header.options != 0) {
      return push_whole(frame);
    }
    std::byte* to = batch_.extend(added);
    if (!to) return false;
    copy_bytes(header.write(to), frame.payload());
    // The publisher's next atomic operation waits for these stores, so lines are fetched early.
    __builtin_prefetch(to + kWriteAhead, 1);
    std::byte* fwd = wire::store(&batch_[open_at_], static_cast<std::uint32_t>(length));
    wire::store(fwd + 2, static_cast<std::uint16_t>(length - wire::kMinHeaderBytes));
    size_ += added;
    return true;
  }

  /// Fills `pieces` with the next bytes to write, in order, and returns how many it used.
  [[nodiscard]] std::size_t gather(std::span<bytes_t> pieces) const noexcept;
  /// Forgets the first `size` bytes.
  void consume(std::size_t size) noexcept;
  /// Drops what is left, and gives the memory back.
  void reset() noexcept;

 private:
  static constexpr std::size_t kPrefixBytes = 4;
  static constexpr std::size_t kWriteAhead = 384;

  struct shared_t {
    std::size_t at;  ///< where in the batch it belongs
    bytes_t unsent;
    graph::value_ref_t owner;
  };

  [[nodiscard]] bool push_whole(const frame_t& frame) noexcept;
  void compact() noexcept;

  mem::vector_t<std::byte> batch_;
  mem::vector_t<shared_t> shared_;
  std::size_t batch_sent_ = 0;
  std::size_t shared_sent_ = 0;
  std::size_t size_ = 0;
  // The last frame in the batch, while none of it has been written.
  std::uint32_t open_run_ = 0;
  std::size_t open_at_ = 0;
};

}  // namespace tr::net
