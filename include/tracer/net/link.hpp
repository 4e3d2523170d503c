#pragma once

#include <cstdint>
#include <tracer/graph/value.hpp>

namespace tr::net {

/// One frame to send: `lead`, the payload of `value` if there is one, then `tail`.
struct frame_t {
  bytes_t lead;
  const graph::value_t* value = nullptr;
  bytes_t tail;
  /// If the frame queued just before this one is of the same run, a link may append this one's
  /// VALUE to it as a further child instead, up to a frame of `run_bytes`. 0 is no run.
  std::uint32_t run = 0;
  std::uint32_t run_bytes = 0;
  /// Nobody is blocked on it, so a link may hold it back a moment to go with the next frame.
  bool may_wait = false;

  [[nodiscard]] bytes_t payload() const noexcept { return value ? value->payload() : bytes_t(); }
  [[nodiscard]] std::size_t size() const noexcept {
    return lead.size() + payload().size() + tail.size();
  }
};

/// The sending side of one connection, as a driver provides it. Every call is made with its peer's
/// guard held, and none may wait. `send` may let earlier values go, so it also needs a section.
class link_t {
 public:
  link_t(const link_t&) = delete;
  link_t& operator=(const link_t&) = delete;

  /// Takes the whole frame, congested or not, retaining the value or copying it. A link that cannot
  /// aborts itself, so that no frame goes missing in silence.
  virtual void send(const frame_t& frame) noexcept = 0;
  /// Has the driver close the link soon, giving `cause`, a static text.
  virtual void abort(const char* cause) noexcept = 0;

  /// Bytes taken and not yet handed on.
  [[nodiscard]] virtual std::size_t queued() const noexcept = 0;
  /// Bytes taken in all, and how many of them are known to have reached the other side.
  [[nodiscard]] virtual std::uint64_t accepted() const noexcept = 0;
  [[nodiscard]] virtual std::uint64_t arrived() const noexcept = 0;

  /// While it is set, values wait in their backlogs. Having cleared it, the driver calls
  /// `peer_t::pump`.
  [[nodiscard]] bool is_congested() const noexcept { return congested_; }

  /// Counts, and wraps, each time `send` lends a payload where it is, for `ingress_t` to take
  /// apart.
  [[nodiscard]] std::uint8_t loans() const noexcept { return loans_; }

 protected:
  link_t() = default;
  ~link_t() = default;

  bool congested_ = false;
  std::uint8_t loans_ = 0;
};

}  // namespace tr::net
