#pragma once

#include <tracer/graph/edge.hpp>
#include <tracer/mem/list.hpp>
#include <tracer/wire/fwd.hpp>

namespace tr::net {

class peer_t;

/// Nanoseconds on a clock that never steps.
using instant_t = std::int64_t;
inline constexpr instant_t kNever = INT64_MAX;

/// The parts of a request that its reply repeats.
struct return_address_t {
  static return_address_t of(const wire::fwd_t& request) noexcept {
    return {request.dst, request.src, request.echo()};
  }
  bytes_t request_dst;
  bytes_t request_src;
  bytes_t timestamp;
};

struct outcome_t {
  status_t status = status_t::ok;
  graph::value_ref_t result{};
};

/// The replies owed to one peer. One that must wait, for a write or for room, holds up only later
/// ones with the same `src`, so nothing blocks the link. Call it inside a section, with no guard.
class reply_queue_t {
 public:
  explicit reply_queue_t(peer_t& peer) noexcept : peer_(peer) {}

  void send(const return_address_t& address, outcome_t outcome) noexcept;
  /// Replies with the next value written to the vertex at `key`, or with a timeout.
  [[nodiscard]] status_t send_on_write(const return_address_t& address, bytes_t key,
                                       instant_t deadline) noexcept;
  /// Acknowledges a write of `charge` once every backlog covering `vertex` has room.
  [[nodiscard]] status_t send_on_room(const return_address_t& address,
                                      const graph::vertex_t& vertex, std::size_t charge) noexcept;

  /// The charge of the writes whose acknowledgements wait for room.
  [[nodiscard]] std::size_t stalled_charge() const noexcept { return stalled_charge_; }
  [[nodiscard]] bool is_stalled() const noexcept { return !stalled_.empty(); }

  /// Sends what is due, and returns when to look again.
  [[nodiscard]] instant_t service(instant_t now) noexcept;
  /// The link is gone: nothing more is owed.
  void abandon() noexcept;

 private:
  class held_t;

  held_t* hold(const return_address_t& address) noexcept;
  void complete(held_t& held, outcome_t outcome) noexcept;
  void transmit(const return_address_t& address, const outcome_t& outcome) noexcept;

  peer_t& peer_;
  // Under the peer's guard.
  mem::index_t<held_t> last_by_src_;
  mem::list_t<held_t> awaiting_;
  std::size_t held_count_ = 0;
  // The receiving thread's alone.
  mem::list_t<held_t> stalled_;
  std::size_t stalled_charge_ = 0;
  instant_t next_expiry_ = kNever;
};

}  // namespace tr::net
