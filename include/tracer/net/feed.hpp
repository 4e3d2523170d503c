#pragma once

#include <limits>
#include <tracer/net/fwd_builder.hpp>
#include <tracer/net/subscription.hpp>

namespace tr::net {

/// A peer's subscription to this node: the edge that sends it deliveries.
///
/// Where the link to the peer does not vouch for the consumer, because there is a forwarder or the
/// link is lossy, it is leased: it ends unless renewed, and each delivery carries its position.
class feed_t final : public graph::edge_t,
                     public flow_t,
                     public addressee_t,
                     public mem::list_node_t<>,
                     public mem::list_node_t<leased_tag_t> {
 public:
  // ---- On the receiving thread, inside a section and with no guard ----

  /// Subscribes `peer` to `key`, with deliveries to `route`. Null without memory or a slot.
  static feed_t* open(peer_t& peer, bytes_t key, bytes_t route, const terms_t& terms,
                      const wire::tlv_t& subscriber) noexcept;
  /// Ends it. If its link broke with values on their way, the next flush says so.
  void cancel(bool link_broke = false) noexcept;
  /// The same, telling a Tracer consumer to subscribe again.
  void dismiss() noexcept;
  /// Ends the feeds whose route a forwarder has refused.
  static void evict(peer_t& peer, bytes_t route) noexcept;
  /// Ends the feed that an earlier request of `series` left at `key`. False if this request is
  /// itself late or repeated.
  [[nodiscard]] static bool supersede(peer_t& peer, bytes_t key, bytes_t route,
                                      std::uint32_t series) noexcept;
  /// The consumer has made room for all up to this charge. A leased feed replies with its position.
  void on_consumed(std::uint64_t charge, const return_address_t& address) noexcept;
  /// Returns when to check again.
  [[nodiscard]] instant_t check_lease(instant_t now) noexcept;

  /// The feed that `edge` is, if it is one.
  static feed_t* of(graph::edge_t* edge) noexcept {
    return edge && edge->fn == on_sample ? static_cast<feed_t*>(edge) : nullptr;
  }

  feed_t(peer_t& peer, graph::origin_ref_t path, bytes_t route, const terms_t& terms) noexcept;

  /// Whether a request to subscribe is a member's to the whole domain, which hears no mounts.
  [[nodiscard]] static bool is_for_domain(const peer_t& peer, bytes_t route,
                                          const wire::tlv_t& subscriber) noexcept;
  [[nodiscard]] bool is_for_domain() const noexcept;
  /// Closes it, and has the receiving thread dismiss it.
  void cancel_soon() noexcept;

  [[nodiscard]] grant_t grant() const noexcept;
  [[nodiscard]] bytes_t key() const noexcept { return path_->key(); }
  /// Of payloads. Needs its peer's guard.
  [[nodiscard]] std::uint64_t bytes_sent() const noexcept {
    return position_.charge - (sent_ * charge_of(0));
  }
  [[nodiscard]] bool covers(bytes_t key) const noexcept { return starts_with(key, path_->key()); }
  [[nodiscard]] bool delivers_to(const peer_t& peer, bytes_t route) const noexcept {
    return &peer == &peer_ && same_bytes(route, route_);
  }

  // A feed made while its peer has a stand-in leaves to it every publish that began before `epoch`.
  void take_over_from(graph::epoch_t epoch) noexcept;
  void replay(const graph::entry_t& entry) noexcept;

  [[nodiscard]] bool has_room(std::size_t bytes) noexcept override {
    return backlog_has_room(bytes);
  }
  [[nodiscard]] const graph::origin_t* peer_mount() const noexcept override {
    return peer_.mount.get();
  }
  [[nodiscard]] bytes_t record() const noexcept override { return record_.bytes(); }
  [[nodiscard]] bytes_t subject() const noexcept override { return peer_.subject(); }
  void on_retired() noexcept override;
  [[nodiscard]] progress_t progress(std::uint64_t accepted) noexcept;

  /// On a gateway, what hears the members for it.
  mem::ref_t<subscription_t> relay;

 private:
  static constexpr credit_t kEndlessCredit = std::numeric_limits<credit_t>::max();

  enum class gate_t : std::uint8_t { open, shut, from_epoch };

  static void on_sample(void* ctx, const graph::sample_t* sample) noexcept;
  void offer(graph::delivery_t& delivery) noexcept;
  void offer_stored(const graph::vertex_t& from, bool with_subtree) noexcept;
  void offer_slowly(graph::delivery_t& delivery) noexcept;
  [[nodiscard]] bool fits_frame(const graph::value_t& value,
                                const graph::origin_t& origin) noexcept;
  void emit(const graph::entry_t& entry) noexcept override;
  void emit_with_more(const graph::entry_t& entry) noexcept;
  [[nodiscard]] note_t progress_note() noexcept;
  void seek_confirmation() noexcept override;
  void send_barrier() noexcept;
  void on_reply(const reply_t& reply) noexcept override;
  void destroy() noexcept override;

  [[nodiscard]] bool is_plain() const noexcept { return terms_.is_plain(); }
  /// A plain subscriber need not answer anything, and a lossy link confirms only that it sent.
  [[nodiscard]] bool relies_on_link() const noexcept { return is_plain() || peer_.lossy; }
  [[nodiscard]] bool is_in_doubt() const noexcept;

  peer_ref_t owner_;
  graph::origin_ref_t path_;
  terms_t terms_;
  const mem::flag_if_t<config_t::kHasExtensions> leased_;
  gate_t gate_ = gate_t::open;
  bool barrier_out_ = false;
  fwd_builder_t delivery_;
  bytes_t route_;  ///< in `delivery_`
  wire::writer_t record_;
  [[no_unique_address]] mem::part_t<config_t::kHasExtensions, wire::writer_t> note_;
  std::uint32_t run_ = 0;
  std::size_t max_content_ = 0;
  /// The origin that needs no note, or with a lease only `note_` and a new position in it.
  graph::origin_ref_t usual_origin_;
  note_t::position_t position_;
  std::uint64_t consumed_ = 0;
  graph::epoch_t first_epoch_ = 0;
  std::uint64_t barrier_sent_ = 0;      ///< `sent_` when the barrier went
  std::uint64_t barrier_position_ = 0;  ///< the link's byte count then, where that has to do

  // The receiving thread's alone.
  instant_t next_lease_check_ = 0;
  int silent_checks_ = -1;  ///< the first only starts the period
};

}  // namespace tr::net
