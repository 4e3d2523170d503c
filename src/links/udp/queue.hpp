#pragma once

#include <tracer/mem/vector.hpp>
#include <tracer/net/link.hpp>

#include "links/udp/socket.hpp"

namespace tr::links::udp {

/// Frames waiting for a socket, one to a datagram. Small values are copied into one batch; large
/// ones are retained and sent from their own block.
class queue_t {
 public:
  explicit queue_t(mem::block_source_t& source) noexcept : batch_(source), frames_(source) {}

  [[nodiscard]] bool empty() const noexcept { return frames_.empty(); }
  [[nodiscard]] std::size_t count() const noexcept { return frames_.size(); }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] std::size_t size_of(std::size_t frame) const noexcept {
    return frames_[frame].size;
  }

  /// False, changing nothing, without memory.
  [[nodiscard]] bool push(bytes_t number, const net::frame_t& frame) noexcept;
  /// Hands the first `count` frames to the kernel, or as many as it takes. Returns an errno.
  [[nodiscard]] int send(const route_t& route, std::size_t count) noexcept;
  /// Drops what is left, and gives the memory back.
  void reset() noexcept;

 private:
  struct entry_t {
    std::uint32_t size;
    std::uint32_t lead;
    graph::value_ref_t shared;  ///< if its payload is not in the batch
  };
  /// A place in the queue: so many frames, and so many bytes of the batch.
  struct cursor_t {
    std::size_t frame = 0;
    std::size_t byte = 0;
  };

  std::size_t gather(cursor_t& at, std::size_t end, std::span<iovec, 3> parts) const noexcept;
  void forget(cursor_t sent) noexcept;

  mem::vector_t<std::byte> batch_;
  mem::vector_t<entry_t> frames_;
  std::size_t size_ = 0;
  bool can_segment_ = true;
};

}  // namespace tr::links::udp
