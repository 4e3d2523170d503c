#pragma once

#include <tracer/net/addressee.hpp>
#include <tracer/net/fwd_builder.hpp>
#include <tracer/net/peer.hpp>

namespace tr::net {

/// A peer's subscription to this node: the edge that sends it deliveries.
class feed_t final : public graph::edge_t,
                     public flow_t,
                     public addressee_t,
                     public mem::list_node_t<> {
 public:
  /// Subscribes `peer` to `key`, with deliveries to `route`, and returns the slot. Like `cancel`,
  /// it runs on the receiving thread, inside a section and with no guard.
  static result_t<std::uint16_t> open(peer_t& peer, bytes_t key, bytes_t route,
                                      const wire::tlv_t& subscriber) noexcept;
  /// Ends it. If its link broke with values known to be on their way, the next flush says so.
  void cancel(bool link_broke = false) noexcept;

  /// The feed that `edge` is, if it is one.
  static feed_t* of(graph::edge_t* edge) noexcept {
    return edge && edge->fn == on_sample ? static_cast<feed_t*>(edge) : nullptr;
  }

  feed_t(peer_t& peer, graph::origin_ref_t path, bytes_t route, const terms_t& terms) noexcept;

  /// Takes the peer's guard.
  void grant(std::uint32_t credit) noexcept;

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
  [[nodiscard]] progress_t progress(std::uint64_t accepted) noexcept override;
  void hold() noexcept override { retain(); }
  void let_go() noexcept override { release(); }

 private:
  enum class gate_t : std::uint8_t { open, shut, from_epoch };

  static void on_sample(void* ctx, const graph::sample_t* sample) noexcept;
  void offer(graph::delivery_t& delivery) noexcept;
  void offer_slowly(graph::delivery_t& delivery) noexcept;
  void emit(const graph::entry_t& entry) noexcept override;
  bytes_t write_note(const graph::origin_t* origin, std::uint64_t lost) noexcept;
  void seek_confirmation() noexcept override;
  void send_barrier() noexcept;
  void on_reply(const reply_t& reply) noexcept override;
  void destroy() noexcept override;

  [[nodiscard]] bool is_plain() const noexcept { return terms_.credit == 0; }
  [[nodiscard]] bool fits_frame(const graph::value_t& value,
                                const graph::origin_t& origin) const noexcept {
    return value.payload().size() + origin.key().size() <= max_content_;
  }

  peer_ref_t owner_;
  graph::origin_ref_t path_;
  terms_t terms_;
  fwd_builder_t delivery_;
  wire::writer_t route_;
  wire::writer_t record_;
  wire::writer_t note_;
  std::size_t max_content_ = 0;
  const graph::origin_t* last_origin_ = nullptr;  ///< a vertex's own, which lives with the graph
  gate_t gate_ = gate_t::open;
  graph::epoch_t first_epoch_ = 0;
  bool barrier_out_ = false;
  std::uint64_t barrier_sent_ = 0;      ///< `sent_` when the barrier went
  std::uint64_t barrier_position_ = 0;  ///< for a plain peer, the link's byte count then
};

}  // namespace tr::net
