#pragma once

#include <tracer/net/ties.hpp>

namespace tr::net {

/// What a peer may send through this node beyond its rights, because another asked for it:
/// deliveries on a plain v1 subscriber's route, and replies. The receiving thread's alone.
class passes_t : ties_t {
 public:
  /// `holder` is the producer's side and `sponsor` the subscriber's. False without memory, or if
  /// the sponsor has too many.
  [[nodiscard]] static bool issue(peer_t& holder, peer_t& sponsor, bytes_t route) noexcept;
  [[nodiscard]] bool admits(bytes_t route) const noexcept { return by_key_.find(route) != nullptr; }
  /// The same for the holder's replies to the sponsor, whatever their route.
  [[nodiscard]] static bool issue_for_replies(peer_t& holder, peer_t& sponsor) noexcept;
  [[nodiscard]] bool admits_replies_to(const peer_t& sponsor) const noexcept;
  /// The same for its evictions, once the sponsor has granted it a plain v1 subscription.
  [[nodiscard]] static bool issue_for_evictions(peer_t& holder, peer_t& sponsor) noexcept;
  [[nodiscard]] bool admits_evictions_at(const peer_t& sponsor) const noexcept;
  /// Revokes those that `peer` holds or sponsors.
  static void revoke_all(peer_t& peer) noexcept;
};

}  // namespace tr::net
