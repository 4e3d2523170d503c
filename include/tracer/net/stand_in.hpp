#pragma once

#include <tracer/net/peer.hpp>

namespace tr::net {

/// Subscribes to everything on behalf of a member that has not yet said what it wants, so that one
/// which is stopped when this node joins misses nothing. Its peer's guard covers it.
///
/// When the member has spoken, a new epoch divides the publishes: those that began before it reach
/// the member's feeds through the stand-in, and later ones directly.
class stand_in_t final : public graph::edge_t {
 public:
  /// Among an entry's traits: its vertex had moved on already when it was queued.
  static constexpr std::uint8_t kWasStale = 0x20;

  /// Gives `peer` one. Like the next two, it runs on the receiving thread, with no guard.
  [[nodiscard]] static status_t open(peer_t& peer) noexcept;
  /// Replays what it holds into the peer's feeds, if any, and ends. Needs a section.
  static void dismiss(peer_t& peer) noexcept;
  /// From now on the member no longer holds up publishers or flushes.
  static void lose_patience(peer_t& peer) noexcept;

  explicit stand_in_t(peer_t& peer) noexcept;

  /// Whether it holds a published value.
  [[nodiscard]] bool has_heard() const noexcept { return heard_; }
  [[nodiscard]] bool is_patient() const noexcept { return patient_; }

  [[nodiscard]] bool has_room(std::size_t bytes) noexcept override;
  [[nodiscard]] bool is_subscriber() const noexcept override { return false; }
  [[nodiscard]] const graph::origin_t* peer_mount() const noexcept override {
    return peer_->mount.get();
  }

 private:
  static void on_sample(void* ctx, const graph::sample_t* sample) noexcept;
  void replay_backlog() noexcept;
  void reclaim() noexcept override;
  void destroy() noexcept override;

  peer_ref_t peer_;
  graph::backlog_t backlog_;
  graph::epoch_t last_epoch_ = 0;  ///< the dividing epoch, once there is one
  bool heard_ = false;
  bool patient_ = true;
};

}  // namespace tr::net
