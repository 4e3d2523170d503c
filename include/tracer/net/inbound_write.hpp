#pragma once

#include <tracer/net/extensions.hpp>
#include <tracer/net/peer.hpp>

namespace tr::net {

/// The flow control of one write that has arrived from a peer.
class inbound_write_t {
 public:
  inbound_write_t(peer_t& peer, const seed_t& seed) noexcept;

  /// Whether a write from `peer` may create the vertex at `key` because someone wants to hear it.
  [[nodiscard]] static bool is_awaited(peer_t& peer, bytes_t key) noexcept;

  /// Answers a writer's probe once its vertex's subscribers have room.
  static void on_probe(peer_t& peer, const wire::fwd_t& probe) noexcept;

  /// For its delivery.
  [[nodiscard]] std::uint8_t traits() const noexcept { return traits_; }
  [[nodiscard]] std::uint64_t lost() const noexcept { return lost_; }

  /// After it was published: true if it has been acknowledged here, asking the writer to pause.
  [[nodiscard]] bool hold_reply(const return_address_t& address, const graph::vertex_t& vertex,
                                std::size_t size) const noexcept;

 private:
  peer_t& peer_;
  std::uint8_t traits_ = 0;
  std::uint64_t lost_;
};

}  // namespace tr::net
