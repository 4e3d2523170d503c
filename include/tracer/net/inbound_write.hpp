#pragma once

#include <tracer/net/extensions.hpp>
#include <tracer/net/peer.hpp>

namespace tr::net {

/// The flow control of one write, or one run of them, that has arrived from a peer.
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

  /// Counts one of its values, once it has been published or refused.
  void count(std::size_t size, status_t status) noexcept {
    ++receipt_.writes;
    receipt_.charge += charge_of(size);
    if (failed(status) && receipt_.refused++ == 0) receipt_.refusal = status;
  }
  /// The first of those.
  [[nodiscard]] status_t refusal() const noexcept { return receipt_.refusal; }
  /// Asks the writer to pause, if it waits and the vertex's subscribers are full.
  void check_room(const graph::vertex_t& vertex) noexcept;
  /// The reply. A run that was refused whole, with none counted, is counted here.
  [[nodiscard]] outcome_t conclude(const wire::fwd_t& request, status_t status) noexcept;

 private:
  peer_t& peer_;
  const seed_t& seed_;
  receipt_t receipt_;
  std::uint8_t traits_ = 0;
  std::uint64_t lost_;
};

}  // namespace tr::net
