#pragma once

#include <tracer/graph/edge.hpp>
#include <tracer/mem/list.hpp>
#include <tracer/net/extensions.hpp>
#include <tracer/wire/fwd.hpp>

namespace tr::net {

class peer_t;

/// Whether any request is answered later than it arrives.
inline constexpr bool kHoldsReplies = config_t::kHasVertexExtras || config_t::kRoutes;

/// When an AWAIT that arrives at `now` expires; 0 if it already has.
instant_t await_deadline(const wire::fwd_t& request, instant_t now) noexcept;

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

/// Work for a request that takes others' answers.
class errand_t {
 public:
  /// The outcome, once there is one, as there must be when it `is_overdue`. It is asked on the
  /// receiving thread, with no guard, whenever something has changed.
  [[nodiscard]] virtual std::optional<outcome_t> poll(bool is_overdue) noexcept = 0;
  virtual void destroy() noexcept = 0;

 protected:
  ~errand_t() = default;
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
  /// Replies once every backlog covering `vertex` has room, or, if too many wait, not at all.
  void send_on_room(const return_address_t& address, graph::vertex_t& vertex) noexcept;

  /// Replies with the outcome of `errand`, which it takes over even on failure.
  [[nodiscard]] status_t send_after(const return_address_t& address, errand_t& errand,
                                    instant_t deadline) noexcept;

  [[nodiscard]] bool is_stalled() const noexcept { return !stalled_.empty(); }

  /// Sends what is due, and returns when to look again.
  [[nodiscard]] instant_t service(instant_t now, bool& wants_room) noexcept;
  /// The link is gone: nothing more is owed.
  void abandon() noexcept;

 private:
  class held_t;

  void release_stalled(bool whether_or_not) noexcept;
  instant_t poll_errands(instant_t now) noexcept;
  instant_t expire_awaits(instant_t now) noexcept;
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
  mem::list_t<held_t> errands_;
  instant_t next_expiry_ = kNever;
};

}  // namespace tr::net
