#pragma once

#include <tracer/mem/part.hpp>
#include <tracer/net/counters.hpp>
#include <tracer/net/favouring_guard.hpp>
#include <tracer/net/labels.hpp>
#include <tracer/net/lane_positions.hpp>
#include <tracer/net/outbox.hpp>
#include <tracer/net/passes.hpp>
#include <tracer/net/relayed_awaits.hpp>
#include <tracer/net/reply_queue.hpp>
#include <tracer/wire/writer.hpp>

namespace tr::net {

class feed_t;
class leg_t;
class request_t;
class router_t;
class stand_in_t;
struct busy_tag_t;
struct leased_tag_t;
struct of_peer_tag_t;
struct parked_tag_t;

/// What a peer may ask of this node. Each includes those before it.
enum class rights_t : std::uint8_t { none, read, write, admin };
[[nodiscard]] std::string_view name_of(rights_t rights) noexcept;

/// A link vertex's value.
enum class link_state_t : std::uint8_t { dormant, dialling, reconnecting, up, listening };

/// The domain's mount.
inline constexpr std::string_view kDomainKey = "\3net\5local";

/// What a link knows of a peer when it mounts one.
struct peer_traits_t {
  // NOLINTNEXTLINE(google-explicit-constructor): most links know nothing more
  peer_traits_t(rights_t rights) noexcept : rights(rights) {}

  rights_t rights;
  /// Who its credentials say it is, for ACLs. By default it is the peer's name.
  std::string_view subject;
  /// For reports: a link's URL, or where a client came from.
  std::string_view address;
  /// The largest frame that the link carries, if that is less than the node's limit.
  std::size_t max_frame = SIZE_MAX;
  /// Frames may be lost, repeated or reordered while the link stays up.
  bool lossy = false;
  /// A frame reaches many nodes, and none answers.
  bool group = false;
};

/// Another node, as mounted in this one's tree. It outlives its connections if it is dialled.
///
/// Three kinds of state live here. `guard` covers the sending side. The router's guard, taken
/// first, covers what is asked of the peer. The rest belongs to the receiving thread: the one
/// thread at a time that feeds the router frames, link changes and time.
class peer_t final : public mem::list_node_t<>, public mem::list_node_t<busy_tag_t> {
 public:
  enum class kind_t : std::uint8_t {
    bus,  ///< no node, but a mount that others appear below
    dialled,
    accepted,
    member,
  };
  enum class state_t : std::uint8_t {
    pending,  ///< its first connection is still being made
    up,
    down,
    gone,
  };

  /// Only ACLs and reports ask who a peer is. Without them and routing, `mount` is null.
  static constexpr bool kIsNamed = config_t::kHasVertexExtras || config_t::kReports;
  static constexpr bool kHasMount = kIsNamed || config_t::kRoutes;
  /// A member's frame is one value and its route.
  static constexpr std::size_t kMaxMemberFrame = graph::value_t::kMaxBytes + 4096;

  peer_t(router_t& router, graph::origin_ref_t mount, kind_t kind,
         const peer_traits_t& traits) noexcept;

  [[nodiscard]] bytes_t index_key() const noexcept { return mount->key(); }
  [[nodiscard]] bool is_member() const noexcept {
    return config_t::kHasDomain && kind == kind_t::member;
  }
  [[nodiscard]] bool is_below_bus() const noexcept {
    return is_member() || kind == kind_t::accepted;
  }
  /// Whether runs that may have come far, or have far to go, can take its link.
  [[nodiscard]] bool is_wide() const noexcept {
    return config_t::kRoutes && !lossy && max_frame >= kWideFrame;
  }
  /// A number for `frame_t::run`. Needs `guard`.
  [[nodiscard]] std::uint32_t start_run() noexcept {
    return last_run_ = std::max<std::uint32_t>(last_run_ + 1, 1);
  }
  /// The domain is closed to the network, except through a gateway.
  [[nodiscard]] bool is_reachable_by(const peer_t& asker) const noexcept;
  /// Who it is to an ACL.
  [[nodiscard]] bytes_t subject() const noexcept {
    return kIsNamed ? subject_->bytes() : bytes_t();
  }
  [[nodiscard]] bytes_t address() const noexcept {
    return kIsNamed ? address_->bytes() : bytes_t();
  }
  /// Needs the router's guard.
  [[nodiscard]] link_state_t link_state() const noexcept;
  /// `path` as the peer knows it.
  [[nodiscard]] bytes_t strip_mount(const graph::origin_t& path) const noexcept {
    return path.key().subspan(mount->key().size());
  }

  /// Moves backlogs onto the link, in turn, until it is congested. Needs `guard`.
  void pump() noexcept;

  void retain() noexcept { refs_.add(); }
  void release() noexcept {
    if (refs_.drop()) mem::destroy(source, this);
  }

  router_t& router;
  mem::block_source_t& source;
  const graph::origin_ref_t mount;
  const kind_t kind;
  const rights_t rights;
  /// A link that learns the other end's limit sets it before each `link_up`.
  mem::atomic_t<std::size_t> max_frame;
  const mem::flag_if_t<config_t::kRoutes> lossy;
  const mem::flag_if_t<config_t::kRoutes> group;
  const bool has_credentials;
  mem::ref_t<peer_t> bus;  ///< the one that it is below, if any; set as it is mounted

  busy_guard_t guard;
  link_t* link = nullptr;           ///< changed with both guards held
  const char* transport = nullptr;  ///< a static name, where its URL's scheme would be wrong
  mem::list_t<flow_t, ready_tag_t> ready;
  mem::list_t<feed_t> feeds;
  stand_in_t* stand_in = nullptr;  ///< until a member that we joined has sent its subscriptions
  [[no_unique_address]] mem::part_t<config_t::kRoutes, outbox_t> outbox;
  reply_queue_t replies;
  [[no_unique_address]] mem::part_t<config_t::kRoutes, labels_t> labels;
  std::size_t reply_debt = 0;  ///< bytes that its requests have queued on the link

  state_t state = state_t::pending;
  mem::list_t<leg_t, of_peer_tag_t> legs;
  mem::list_t<leg_t, parked_tag_t> parked_legs;
  mem::list_t<request_t> requests;
  instant_t next_request_deadline = kNever;
  std::size_t unanswered_legs = 0;
  bool is_unsettled = false;
  std::uint32_t connection = 0;  ///< which of the node's connections it last had; 0 for none
  [[no_unique_address]] mem::part_t<config_t::kReports, wire::writer_t> fault;

  totals_t totals;
  std::uint8_t open_reports = 0;
  bool is_out_of_reach = false;  ///< it stays subscribed, but is not listed or routed to
  std::size_t feed_count = 0;
  std::size_t vertices_created = 0;
  mem::list_t<feed_t, leased_tag_t> leases;
  std::size_t overdraft = 0;  ///< the charge of its writes that were queued past a limit
  passes_t passes;
  relayed_awaits_t awaits;
  [[no_unique_address]] mem::part_t<config_t::kRoutes, lane_positions_t> lane_positions{source};
  std::optional<std::uint64_t> gap;  ///< before the write being served, if its position tells

  // Any thread's.
  mem::atomic_t<bool> wants_service{false};
  mem::atomic_t<bool> has_closed_feeds{false};

 private:
  friend class router_t;

  [[no_unique_address]] mem::part_t<kIsNamed, wire::writer_t> subject_;
  [[no_unique_address]] mem::part_t<kIsNamed, wire::writer_t> address_;
  std::uint32_t last_run_ = 0;
  mem::ref_count_t<> refs_;
};

using peer_ref_t = mem::ref_t<peer_t>;

inline bool flow_t::can_send() const noexcept {
  return credit_ > 0 && peer_.link && !peer_.link->is_congested();
}

}  // namespace tr::net
