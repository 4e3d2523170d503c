#pragma once

#include <tracer/net/router.hpp>

namespace tr::net {

/// Takes a batch of one peer's frames, on the receiving thread. Callbacks run inside it.
class ingress_t {
 public:
  ingress_t(peer_t& peer, instant_t now) noexcept : peer_(peer), now_(now) {}

  /// `block`, if not null, holds exactly this frame, and a large value may keep it. A malformed
  /// frame is dropped.
  void operator()(bytes_t frame, graph::value_t* block) noexcept;

 private:
  bool find_leg(std::uint32_t id) noexcept;
  void on_reply(const wire::fwd_t& frame, seed_t seed, graph::value_t* block) noexcept;
  void on_barrier(const wire::fwd_t& frame, std::uint32_t id) noexcept;

  graph::section_t section_;
  peer_t& peer_;
  instant_t now_;
  // The last leg addressed. The section keeps both alive, so a run of deliveries needs no lookup.
  std::uint32_t leg_id_ = 0;
  leg_t* leg_ = nullptr;
  subscription_t* subscription_ = nullptr;
};

}  // namespace tr::net
