#pragma once

#include <tracer/net/ties.hpp>

namespace tr::net {

/// The AWAITs that this node has passed on and seen no reply to. They may have no deadline, so when
/// the link that they took breaks, only this node can end them. The receiving thread's alone.
class relayed_awaits_t : ties_t {
 public:
  /// `route_back` is its `src` as sent to `target`. Past the asker's limit, its oldest is
  /// forgotten. False without memory.
  [[nodiscard]] static bool add(peer_t& asker, peer_t& target, bytes_t route_back,
                                bytes_t dst) noexcept;
  /// The target has sent a reply along `route_back`. True if that ends one.
  [[nodiscard]] bool on_reply(bytes_t route_back) noexcept;
  /// Fails those that went to `peer`, and forgets those that came from it.
  static void end_all(peer_t& peer) noexcept;
};

}  // namespace tr::net
