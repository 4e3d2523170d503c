#pragma once

#include <tracer/net/addressee.hpp>
#include <tracer/net/flow.hpp>
#include <tracer/net/fwd_builder.hpp>

namespace tr::net {

/// This node's writes to one peer's vertices. Each is acknowledged, which returns its credit, and
/// they queue while the link is down. None is ever sent twice.
///
/// Writes to one path keep their order on any route, so they are counted in a lane. When a lane
/// falls silent a probe follows them, and whatever it overtakes was lost on the way. When the peer
/// says that a path's subscribers are full, that lane's writes step aside until a probe is
/// answered, so that the others carry on; otherwise all keep their order.
///
/// Once its far end has said that it takes them, a lane sends small values as a run, which the link
/// may put in one frame, with one acknowledgement.
class outbox_t final : public flow_t {
 public:
  /// Writes that did not get there, or were refused.
  struct shortfall_t {
    graph::origin_ref_t path;
    std::uint64_t count = 0;
    status_t status = status_t::ok;
  };

  outbox_t(peer_t& peer, graph::backlog_pool_t& pool, std::size_t limit) noexcept;

  /// Sends or queues a value whose origin is its path here, mount included. Takes the guard.
  [[nodiscard]] status_t write(graph::delivery_t& delivery) noexcept;
  /// For a write to `path`, or to any. Takes the guard if need be.
  [[nodiscard]] bool has_room(std::size_t bytes, const graph::origin_t* path = nullptr) noexcept;

  /// The reply to a write, or to a probe.
  [[nodiscard]] shortfall_t on_reply(const reply_t& reply) noexcept;
  /// Probes silent lanes, and returns when to look again.
  [[nodiscard]] instant_t service(instant_t now) noexcept;

  void on_link_up() noexcept { resume_all(); }
  /// Returns how many writes may not have arrived. The queue stays unless `for_good`.
  [[nodiscard]] std::uint64_t on_link_down(bool for_good) noexcept;

  void add_counts(record_t& record) const noexcept;
  bool pump() noexcept override;
  [[nodiscard]] progress_t progress(std::uint64_t accepted) noexcept;

 private:
  struct tally_t {
    std::uint64_t writes = 0;
    std::uint64_t charge = 0;
    std::uint64_t position = 0;  ///< on a lossy link
    std::uint64_t reported = 0;  ///< the losses that they told of
  };

  struct freed_tag_t;
  struct lane_t : mem::list_node_t<>, mem::list_node_t<freed_tag_t> {
    /// The same lane, for the index by path.
    struct by_path_t {
      lane_t* lane;
      [[nodiscard]] bytes_t index_key() const noexcept { return lane->path->key(); }
    };

    lane_t(const graph::origin_t& path, std::uint32_t id, graph::backlog_pool_t& pool,
           std::size_t limit) noexcept
        : path(graph::origin_ref_t::retain(&path)),
          id(id),
          aside(pool, limit, graph::backlog_t::mode_t::every) {}
    [[nodiscard]] bool is_held() const noexcept { return overdraft != 0 || !aside.empty(); }
    [[nodiscard]] bytes_t index_key() const noexcept { return mem::key_bytes(id); }

    graph::origin_ref_t path;
    std::uint32_t id;
    by_path_t by_path{this};
    tally_t sent;
    tally_t settled;
    tally_t probed;
    std::uint64_t awaited = 0;  ///< its share of `awaited_`
    std::uint64_t awaited_up_to = 0;
    std::uint64_t lost = 0;       ///< for its next write to report
    std::uint64_t overdraft = 0;  ///< the charge that the peer took while full; not 0 means paused
    graph::backlog_t aside;
    unsigned silent_checks = 0;
    status_t loss = status_t::link_down;  ///< the cause of whatever a probe finds missing
    bool takes_runs = false;
    bool run_waits = false;
    std::uint32_t run = 0;
    mem::owned_t<fwd_builder_t> run_frame;
  };

  void emit(const graph::entry_t& entry) noexcept override;
  void send(lane_t* lane, const graph::entry_t& entry) noexcept;
  [[nodiscard]] bool start_run(lane_t& lane, bool waits) noexcept;
  void send_alone(lane_t* lane, const graph::entry_t& entry) noexcept;
  void count_sent(lane_t& lane, std::uint32_t charge) noexcept;
  [[nodiscard]] shortfall_t on_run_reply(lane_t& lane, const reply_t& reply) noexcept;
  [[nodiscard]] shortfall_t on_probe_reply(lane_t& lane, const seed_t& seed) noexcept;
  void heed(lane_t& lane, const receipt_t& receipt, std::uint64_t charge) noexcept;
  bool step_aside(lane_t& lane, const graph::entry_t& entry) noexcept;
  void check_soon() noexcept;
  void probe(lane_t& lane, bool at_once = false) noexcept;
  void stop_awaiting(lane_t& lane) noexcept;
  void pause(lane_t& lane, std::uint64_t charge) noexcept;
  void unpause(lane_t& lane) noexcept;
  void set_overdraft(std::uint64_t overdraft) noexcept;
  void resume_all() noexcept;
  [[nodiscard]] std::int64_t window() const noexcept;
  lane_t* lane_to(const graph::origin_t& path) noexcept {
    return last_lane_ && last_lane_->path.get() == &path ? last_lane_
                                                         : last_lane_ = find_lane(path);
  }
  lane_t* find_lane(const graph::origin_t& path) noexcept;
  void settle(lane_t& lane, tally_t amount) noexcept;
  [[nodiscard]] bool is_worth_keeping(const lane_t& lane) const noexcept;
  void close(lane_t& lane) noexcept;

  mem::list_t<lane_t> lanes_;
  lane_t* last_lane_ = nullptr;
  mem::index_t<lane_t> by_id_;
  mem::index_t<lane_t::by_path_t> by_path_;
  mem::list_t<lane_t, freed_tag_t> freed_;  ///< no longer paused, with writes still aside
  std::atomic<std::size_t> aside_count_{0};
  bool stepped_aside_ = false;       ///< since everything was last confirmed
  std::uint64_t in_order_from_ = 0;  ///< all that had been accepted by then
  // For flushes: how many of the first `awaited_up_to_` writes may yet fail, and the last such
  // number for which none might.
  std::uint64_t awaited_ = 0;
  std::uint64_t awaited_up_to_ = 0;
  std::uint64_t confirmed_up_to_ = 0;
  std::uint64_t overdraft_ = 0;
  std::uint32_t last_number_ = 0;
  instant_t next_check_ = kNever;
};

}  // namespace tr::net
