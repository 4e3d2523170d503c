#pragma once

#include <optional>
#include <tracer/net/addressee.hpp>
#include <tracer/net/peer.hpp>

namespace tr::net {

/// One question to a peer. The caller owns it and its deadline; destroying it withdraws it.
class request_t final : public addressee_t, public mem::list_node_t<> {
 public:
  enum class kind_t : std::uint8_t { own_value, await, count_subscribers };

  request_t() = default;
  ~request_t();

  /// Asks about the peer's vertex at `key`, which must outlive the request, as soon as the link is
  /// up. `timeout` is an await's.
  void start(peer_t& peer, kind_t kind, bytes_t key, std::int64_t timeout = 0) noexcept;

  /// The answer, once there is one. The graph's `on_room` hook runs when it comes.
  [[nodiscard]] const outcome_t* outcome() const noexcept {
    return answered_.load(std::memory_order_acquire) ? &outcome_ : nullptr;
  }
  [[nodiscard]] const peer_t& peer() const noexcept { return *peer_; }
  /// What the answer to `count_subscribers` says.
  [[nodiscard]] std::size_t count() const noexcept;

  // With the router's guard held.
  void send() noexcept;
  void answer(outcome_t outcome) noexcept;
  void on_reply(const reply_t& reply) noexcept override;

 private:
  peer_ref_t peer_;
  kind_t kind_ = kind_t::own_value;
  bytes_t key_;
  std::int64_t timeout_ = 0;
  outcome_t outcome_;
  std::atomic<bool> answered_{false};
};

}  // namespace tr::net
