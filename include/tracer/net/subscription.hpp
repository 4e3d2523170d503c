#pragma once

#include <tracer/net/addressee.hpp>
#include <tracer/net/fwd_builder.hpp>
#include <tracer/net/peer.hpp>

namespace tr::net {

struct of_subscription_tag_t;

/// One of this node's subscriptions: an edge, and a leg to each peer that it hears.
class subscription_t : public graph::edge_t, public mem::list_node_t<> {
 public:
  /// Runs as one of its callbacks.
  virtual void on_state(status_t /*state*/) noexcept {}
  /// It is closed, and no callback is running.
  virtual void on_ended() noexcept {}
  /// The bytes that may queue for it; 0 is the node's limit.
  [[nodiscard]] virtual std::size_t backlog_limit() const noexcept { return 0; }
  /// Of its own queue, if it has one.
  [[nodiscard]] virtual graph::backlog_t::figures_t queue_figures() noexcept { return {}; }

  mem::list_t<leg_t, of_subscription_tag_t> legs;  ///< under the router's guard
  bool wants_current = false;
  bool wants_latest = false;
  bool resumed = false;  ///< a link was down since its last remote sample; the receiving thread's

 protected:
  using edge_t::edge_t;
  ~subscription_t() = default;
};

/// The states that a subscription is about to be told by one leg, in this order. It lies in the
/// leg, so that telling needs no memory.
struct state_report_t : mem::list_node_t<> {
  subscription_t* subscription = nullptr;
  status_t failure = status_t::ok;
  bool is_live = false;
  bool has_lagged = false;
};

/// A subscription as one peer knows it. It grants credit as its subscription makes room, subscribes
/// again whenever the link returns, and outlives the subscription until the peer's slot is cleared.
/// The router's guard is held for every call unless one says otherwise.
class leg_t final : public graph::retirable_t,
                    public addressee_t,
                    public mem::list_node_t<of_subscription_tag_t>,
                    public mem::list_node_t<of_peer_tag_t>,
                    public mem::list_node_t<parked_tag_t> {
 public:
  /// A leg to the peer's vertex at `key`, not yet asked for; or null. Its samples' paths start with
  /// `prefix`.
  static leg_t* open(subscription_t& subscription, peer_t& peer, bytes_t prefix,
                     bytes_t key) noexcept;
  leg_t(subscription_t& subscription, peer_t& peer, graph::origin_ref_t path,
        std::size_t prefix_size) noexcept;

  [[nodiscard]] subscription_t* subscription() const noexcept { return subscription_; }
  [[nodiscard]] const peer_t& peer() const noexcept { return *peer_; }
  [[nodiscard]] const graph::origin_t& path() const noexcept { return *path_; }
  /// A failure unless the peer has granted it.
  [[nodiscard]] status_t status() const noexcept;
  /// Whether the peer may be expected to answer soon.
  [[nodiscard]] bool is_expecting() const noexcept;

  /// Subscribes, if the link is up.
  void ask() noexcept;
  /// The subscription has ended. Needs a section, as the next one does.
  void cancel() noexcept;
  void on_link_up() noexcept;
  void on_link_down() noexcept;
  /// Some of a member's values may be missing. The other members are still heard.
  void report_gap() noexcept;

  /// Does what is due, and returns when to come back.
  [[nodiscard]] instant_t service(instant_t now, bool& wants_room) noexcept;

  // These two run on the receiving thread, inside a section and with no guard.
  void deliver(subscription_t& subscription, const wire::fwd_t& frame,
               graph::value_t* block) noexcept;
  void on_barrier(const wire::fwd_t& frame) noexcept;

  [[nodiscard]] leg_t* as_leg() noexcept override { return this; }
  void on_reply(const reply_t& reply) noexcept override;

  counter_t values_received;
  counter_t values_lost;

 private:
  enum class state_t : std::uint8_t {
    idle,
    asked,
    live,
    refused,
    leaving,    ///< until a Tracer node confirms that it has cancelled
    searching,  ///< for its slot on a plain v1 node, to clear it
  };

  [[nodiscard]] bytes_t key() const noexcept { return path_->key().subspan(prefix_size_); }
  /// A request to `:subscribers[]`, or to our slot, for `send` once it has its payload.
  [[nodiscard]] fwd_builder_t request(wire::op_t op, bool to_slot,
                                      const seed_path_t& from) const noexcept;
  void send(fwd_builder_t&& frame) noexcept;
  /// Writes SETTINGS with one pair to our slot.
  template <class Number>
  void tell_slot(std::string_view name, Number number) noexcept {
    fwd_builder_t frame = request(wire::op_t::write, true, seed(seed_t::kind_t::subscription));
    wire::writer_t& out = frame.children();
    out.nest(wire::type_t::settings, [&] { out.pair(name, number); });
    send(std::move(frame));
  }
  [[nodiscard]] bool is_ours(const wire::tlv_t& subscriber) const noexcept;
  void on_slots_listed(const reply_t& reply) noexcept;
  /// Whether a frame, or the producer, can be lost while the link stays up.
  [[nodiscard]] bool is_unvouched() const noexcept { return forwarded_ || peer_->lossy; }
  void set_state(state_t state) noexcept;
  void wait(instant_t period) noexcept;
  void report(status_t state) noexcept;
  void tell(status_t state) noexcept;
  void forget_progress() noexcept;
  void ask_again() noexcept;
  void on_answer(const reply_t& reply) noexcept;
  void on_broken() noexcept;
  void on_timer() noexcept;
  void grant_when_there_is_room() noexcept;
  void send_grant() noexcept;
  void withdraw() noexcept;
  void read_slot() noexcept;
  void on_slot_read(const reply_t& reply) noexcept;
  void on_reply_while_leaving(const reply_t& reply) noexcept;
  void try_leaving_again() noexcept;
  void send_cancel() noexcept;
  void remove() noexcept;
  void reclaim() noexcept override;

  [[nodiscard]] bool is_from_producer(bytes_t route) const noexcept;
  void hand_over(subscription_t& subscription, const wire::tlv_t& tlv, graph::value_t* block,
                 std::uint8_t traits) noexcept;
  bool read_note(subscription_t& subscription, const wire::fwd_t& frame) noexcept;
  void lose(std::uint64_t count) noexcept;
  void set_origin(bytes_t below) noexcept;
  void catch_up_with(const note_t& note) noexcept;

  subscription_t* subscription_;
  peer_ref_t peer_;
  graph::origin_ref_t path_;
  std::size_t prefix_size_;
  terms_t terms_;
  state_t state_ = state_t::idle;
  status_t reported_ = status_t::lagged;  ///< none yet
  bool plain_ = false;
  bool forwarded_ = false;
  bool has_cleared_ = false;  ///< a plain node's slot
  std::uint8_t tries_ = 0;    ///< at the present step of leaving
  bool starved_ = false;      ///< its credit waits for room
  std::uint16_t slot_ = 0;
  std::uint16_t search_misses_ = 0;
  instant_t period_ = 0;  ///< of its timer; 0 for none
  instant_t due_ = 0;

  // The receiving thread's alone.
  state_report_t untold_;
  graph::origin_ref_t origin_;
  note_t::position_t received_;
  std::uint64_t granted_ = 0;
  std::uint64_t grant_at_ = 0;
  std::uint64_t lost_ = 0;
  std::uint32_t window_ = 0;
  std::uint32_t unanswered_renewals_ = 0;
  bool unconfirmed_ = false;  ///< values have come since the producer last said that was all
};

}  // namespace tr::net
