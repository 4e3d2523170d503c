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
    const bytes_t payload = frame.payload();
    const bool shares = payload.size() >= config_t::kShareThresholdBytes;
    const std::size_t length = frame.lead.size() + payload.size() + frame.tail.size();
    if (shares && !shared_.reserve_more(1)) return false;
    std::byte* to = batch_.extend(4 + length - (shares ? payload.size() : 0));
    if (!to) return false;
    // The publisher's next atomic operation waits for these stores, so their lines are fetched early.
    __builtin_prefetch(to + kWriteAhead, 1);
    to = copy_bytes(wire::store(to, static_cast<std::uint32_t>(length)), frame.lead);
    if (shares) {
      share(static_cast<std::size_t>(to - batch_.data()), *frame.value);
    } else {
      to = copy_bytes(to, payload);
    }
    copy_bytes(to, frame.tail);
    size_ += 4 + length;
    return true;
  }

  /// Fills `pieces` with the next bytes to write, in order, and returns how many it used.
  [[nodiscard]] std::size_t gather(std::span<bytes_t> pieces) const noexcept;
  /// Forgets the first `size` bytes.
  void consume(std::size_t size) noexcept;
  /// Drops what is left, and gives the memory back.
  void reset() noexcept;

 private:
  static constexpr std::size_t kWriteAhead = 384;

  struct shared_t {
    std::size_t at;  ///< where in the batch it belongs
    bytes_t unsent;
    graph::value_ref_t owner;
  };

  void share(std::size_t at, const graph::value_t& value) noexcept;
  void compact() noexcept;

  mem::vector_t<std::byte> batch_;
  mem::vector_t<shared_t> shared_;
  std::size_t batch_sent_ = 0;
  std::size_t shared_sent_ = 0;
  std::size_t size_ = 0;
};

}  // namespace tr::net
