#pragma once

#include <optional>
#include <tracer/net/addressee.hpp>
#include <tracer/net/peer.hpp>

namespace tr::net {

/// One question to a peer. The caller owns it; destroying it withdraws it.
class request_t final : public addressee_t, public mem::list_node_t<> {
 public:
  enum class kind_t : std::uint8_t {
    read,
    own_value,
    list,
    count_subscribers,
    await,
    write,
    wire,
    report
  };

  struct question_t {
    kind_t kind;
    bytes_t key;                   ///< on the peer; it must outlive the request
    graph::value_ref_t payload{};  ///< a write's value, or the SUBSCRIBER that wires
    std::int64_t timeout = 0;      ///< an await's
    bool is_for_domain = false;    ///< about a member's own vertices, not what it has mounted
    std::uint8_t kinds = 0;        ///< of record, in a report
  };

  request_t() = default;
  ~request_t();

  /// Asks as soon as the link is up. The caller keeps the deadline, and looks for the `outcome`.
  void start(peer_t& peer, question_t question) noexcept;
  void start(peer_t& peer, kind_t kind, bytes_t key, std::int64_t timeout = 0) noexcept {
    start(peer, {.kind = kind, .key = key, .timeout = timeout});
  }

  /// The same, but the router keeps the deadline, and unless this fails calls `done` once on the
  /// receiving thread, with no guard held. It may destroy the request.
  [[nodiscard]] status_t start(peer_t& peer, question_t question, instant_t deadline,
                               hook_t<> done) noexcept;

  /// The answer, once there is one. The graph's `on_room` hook runs when it comes.
  [[nodiscard]] const outcome_t* outcome() const noexcept {
    return answered_.load(std::memory_order_acquire) ? &outcome_ : nullptr;
  }
  [[nodiscard]] const peer_t& peer() const noexcept { return *peer_; }
  [[nodiscard]] kind_t kind() const noexcept { return question_.kind; }
  /// What the answer to `count_subscribers` says.
  [[nodiscard]] std::size_t count() const noexcept;

  // With the router's guard held.
  void send() noexcept;
  void answer(outcome_t outcome) noexcept;
  void on_reply(const reply_t& reply) noexcept override;

  instant_t deadline = kNever;
  hook_t<> done;

 private:
  [[nodiscard]] status_t enter(peer_t& peer, question_t question) noexcept;

  peer_ref_t peer_;
  question_t question_{};
  outcome_t outcome_;
  std::atomic<bool> answered_{false};
};

}  // namespace tr::net
