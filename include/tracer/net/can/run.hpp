#pragma once

#include <tracer/graph/value.hpp>
#include <tracer/mem/list.hpp>
#include <tracer/net/can/packet.hpp>

namespace tr::net::can {

/// The endpoints of one advertise, and while it is open, the frame that its slices are making.
class run_t : public mem::list_node_t<> {
 public:
  enum class outcome_t : std::uint8_t { more, complete, spoilt };

  /// Stands for these endpoints, and is closed.
  void assign(const advertise_t& advertise) noexcept { advertise_ = advertise; }
  /// False without memory.
  [[nodiscard]] bool open(mem::block_source_t& source) noexcept;
  /// Gives the block, which holds exactly the frame if that was complete.
  mem::ref_t<graph::value_t> close() noexcept;
  [[nodiscard]] bool is_open() const noexcept { return bool(block_); }

  [[nodiscard]] std::size_t first() const noexcept { return advertise_.first(); }
  [[nodiscard]] std::size_t end() const noexcept { return first() + advertise_.slices; }
  [[nodiscard]] bool has(std::size_t endpoint) const noexcept {
    return endpoint >= first() && endpoint < end();
  }

  /// Stores a slice of an open run, in any order.
  [[nodiscard]] outcome_t add(const packet_t& slice) noexcept;

  std::int64_t last_progress = 0;

 private:
  [[nodiscard]] std::size_t slack() const noexcept;
  void align_payload() noexcept;

  advertise_t advertise_;
  /// `shift_` bytes, the frame, the rest of the slack, and a bit for each slice.
  mem::ref_t<graph::value_t> block_;
  std::uint16_t received_ = 0;
  std::uint8_t shift_ = 0;
  bool is_in_order_ = true;
};

}  // namespace tr::net::can
