#pragma once

#include <tracer/mem/list.hpp>
#include <tracer/view/rope.hpp>
#include <tracer/wire/status.hpp>

namespace tr::hw {

/// Bytes that an interrupt receives, handed out where they lie. Their room comes back when they
/// and all before them have been let go. One thread takes from it, and it must outlive its ropes.
class uart_ring_t {
 public:
  /// Views' counts come from `source`; receiving needs no memory.
  uart_ring_t(mem::block_source_t& source, mut_bytes_t storage) noexcept
      : source_(source), storage_(storage) {}
  uart_ring_t(const uart_ring_t&) = delete;
  uart_ring_t& operator=(const uart_ring_t&) = delete;

  /// For the interrupt. False if the ring is full: the byte is lost, and counted.
  bool push(std::byte byte) noexcept;
  /// How many bytes would still fit, for a driver with flow control.
  [[nodiscard]] std::size_t room() noexcept;
  [[nodiscard]] std::size_t overruns() noexcept;

  /// Bytes received and not yet taken.
  [[nodiscard]] std::size_t available() noexcept;
  /// The next `size` bytes, in two links if they wrap.
  /// Fails, taking nothing: frame_truncated until they have all come; backpressure without memory.
  [[nodiscard]] result_t<view::rope_t> take(std::size_t size) noexcept;
  /// The same for the next whole TLV, on a line that carries them back to back. A first byte that
  /// starts none that the ring could hold is discarded, with frame_invalid.
  [[nodiscard]] result_t<view::rope_t> take_tlv() noexcept;

 private:
  struct hold_t : mem::list_node_t<> {
    void on_free() noexcept { ring->on_free(*this); }

    uart_ring_t* ring = nullptr;
    std::size_t start = 0;  ///< `taken_` when it began
  };

  [[nodiscard]] std::size_t wrap(std::size_t index) const noexcept {
    return index >= storage_.size() ? index - storage_.size() : index;
  }
  [[nodiscard]] std::size_t used() const noexcept;
  void advance(std::size_t size, hold_t* hold) noexcept;
  void on_free(hold_t& hold) noexcept;

  mem::block_source_t& source_;
  mut_bytes_t storage_;
  mem::guard_t guard_;
  mem::list_t<hold_t> holds_;
  std::size_t next_ = 0;   ///< where the first available byte is
  std::size_t taken_ = 0;  ///< in all; it wraps
  std::size_t available_ = 0;
  std::size_t overruns_ = 0;
};

}  // namespace tr::hw
