#pragma once

#include <tracer/net/router.hpp>

namespace tr::net {

/// Passes a frame from one peer to another by its source route. It runs on the receiving thread,
/// inside a section and with no guard.
class forwarder_t {
 public:
  /// `to` is the peer or bus whose mount the frame's `dst` starts with.
  forwarder_t(peer_t& from, peer_t& to) noexcept : from_(from), to_(to) {}

  /// Whether `dst` goes on through the mount, rather than naming the link itself.
  [[nodiscard]] bool leads_through(bytes_t dst) const noexcept;
  /// A request for a report reaches a dialled node's root too.
  [[nodiscard]] bool leads_through(const wire::fwd_t& frame) const noexcept;

  /// Sends it on, or says why not. `block`, if not null, holds it, and is sent from in place.
  void forward(const wire::fwd_t& frame, graph::value_t* block) noexcept;

  /// The same for the two frames of a route handle. False if the route cannot be taken.
  [[nodiscard]] bool advertise(bytes_t route) noexcept;
  void forward_compact(const wire::fwd_t& write, graph::value_t* block) noexcept;

 private:
  [[nodiscard]] status_t authorise(const wire::fwd_t& frame) const noexcept;
  [[nodiscard]] rights_t rights_needed(const wire::fwd_t& frame) const noexcept;
  [[nodiscard]] bool is_asked_for(const wire::fwd_t& frame) const noexcept;
  [[nodiscard]] bool may_reply(const wire::fwd_t& reply) const noexcept;
  [[nodiscard]] bool issue_passes(const wire::fwd_t& frame, bytes_t route_back) noexcept;
  [[nodiscard]] status_t relay(const wire::fwd_t& frame, graph::value_t* block) noexcept;
  [[nodiscard]] bool has_room(const wire::fwd_t& frame) const noexcept;

  peer_t& from_;
  peer_t& to_;
};

}  // namespace tr::net
