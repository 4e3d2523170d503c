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
  void operator()(bytes_t frame, graph::value_t* block) noexcept {
    if (frame.size() != repeat_size_ || !has_same_head(frame)) {
      take(frame, block);
      return;
    }
    frame_.argument.start = frame.data() + head_size_ - frame_.argument.header.size();
    leg_->deliver(*subscription_, frame_, block);
  }

 private:
  static constexpr std::size_t kHalfHead = 16;

  [[nodiscard]] bool has_same_head(bytes_t frame) const noexcept {
    const std::size_t last_half = head_size_ - kHalfHead;
    return std::memcmp(frame.data(), head_.data(), kHalfHead) == 0 &&
           std::memcmp(frame.data() + last_half, &head_[last_half], kHalfHead) == 0;
  }
  void take(bytes_t frame, graph::value_t* block) noexcept;
  void remember_head(bytes_t bytes) noexcept;
  bool find_leg(bytes_t dst) noexcept;
  peer_t* find_mount(bytes_t dst) noexcept;
  void route(const wire::fwd_t& frame, graph::value_t* block) noexcept;
  void on_request(const wire::fwd_t& frame, peer_t* mount, graph::value_t* block) noexcept;
  bool on_group_write(const wire::fwd_t& frame, seed_t seed) noexcept;
  void on_reply(const wire::fwd_t& frame, graph::value_t* block) noexcept;
  void on_other(bytes_t frame, graph::value_t* block) noexcept;
  void on_compact(const wire::tlv_t& frame, labels_t::label_t label, const wire::tlv_t& value,
                  graph::value_t* block) noexcept;

  graph::section_t section_;
  peer_t& peer_;
  instant_t now_;
  // The last leg and mount addressed, so that a run of frames needs no lookup. The section keeps
  // the leg and its subscription alive.
  std::array<std::byte, 12> leg_seed_{};
  std::size_t leg_seed_size_ = SIZE_MAX;
  leg_t* leg_ = nullptr;
  subscription_t* subscription_ = nullptr;
  peer_ref_t mount_;
  // A delivery of the same size as the last, and the same up to its payload, parses the same.
  wire::fwd_t frame_{};
  std::size_t repeat_size_ = SIZE_MAX;
  std::size_t head_size_ = 0;
  std::array<std::byte, 2 * kHalfHead> head_{};
};

}  // namespace tr::net
