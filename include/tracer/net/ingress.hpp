#pragma once

#include <tracer/net/router.hpp>

namespace tr::net {

/// Takes a batch of one peer's frames, on the receiving thread, and hands each to whatever it is
/// for. Callbacks run inside it.
class ingress_t {
 public:
  ingress_t(peer_t& peer, instant_t now) noexcept : peer_(peer), now_(now) {}

  /// `block`, if not null, holds exactly this frame, and a large value may keep it. A malformed
  /// frame is dropped.
  void operator()(bytes_t frame, graph::value_t* block) noexcept;

  /// The same for a frame whose `payload`, a linked value, came apart from its `ends`: the lead, of
  /// `lead_size` bytes, and the tail. A delivery or an answer keeps it as it is. False without
  /// memory.
  [[nodiscard]] bool take_apart(mut_bytes_t ends, std::size_t lead_size,
                                graph::value_t& payload) noexcept;

  /// For a link that sends the head of a run once: the leg that a FWD is a bare delivery to, given
  /// its children before the value; or 0.
  [[nodiscard]] static std::uint32_t leg_of(bytes_t head) noexcept;
  /// One VALUE for that leg: a copy of `payload`, or `linked` if that is not null.
  void deliver(std::uint32_t leg, bytes_t payload, graph::value_t* linked) noexcept;

 private:
  void look_up_leg(std::uint32_t number) noexcept;
  bool take_hollow(bytes_t hollow, const std::byte* gap, graph::value_t& payload) noexcept;
  bool find_leg(bytes_t dst) noexcept;
  peer_t* find_mount(bytes_t dst) noexcept;
  void route(const wire::fwd_t& frame, graph::value_t* block) noexcept;
  void on_request(const wire::fwd_t& frame, peer_t* mount, graph::value_t* block) noexcept;
  void on_reply(const wire::fwd_t& frame, graph::value_t* block) noexcept;
  void on_other(bytes_t frame, graph::value_t* block) noexcept;
  void on_compact(const wire::tlv_t& frame, labels_t::label_t label, const wire::tlv_t& value,
                  graph::value_t* block) noexcept;

  graph::section_t section_;
  peer_t& peer_;
  instant_t now_;
  // The last leg and mount addressed, so that a run of frames needs no lookup. The section keeps
  // the leg and its subscription alive.
  std::array<std::byte, 12> leg_seed_;
  std::size_t leg_seed_size_ = SIZE_MAX;
  std::uint32_t leg_number_ = 0;
  leg_t* leg_ = nullptr;
  subscription_t* subscription_ = nullptr;
  peer_ref_t mount_;
};

}  // namespace tr::net
