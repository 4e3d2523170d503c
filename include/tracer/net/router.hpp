#pragma once

#include <tracer/graph/graph.hpp>
#include <tracer/net/request.hpp>
#include <tracer/net/subscription.hpp>

namespace tr::net {

struct limits_t {
  std::size_t max_frame = std::size_t{16} << 20;
  std::size_t max_value = graph::value_t::kMaxBytes;
  std::size_t backlog = std::size_t{64} << 20;
  std::size_t node_backlog = std::size_t{512} << 20;
  /// A network peer's subscriptions, open requests and created vertices, each.
  std::uint32_t max_per_peer = 65536;
  /// Network peers create no vertex once the graph has this many.
  std::size_t max_vertices = std::size_t{1} << 20;
  /// Whether network peers reach the domain through this node.
  bool gateway = false;
  /// A number that peers do not know, so that they cannot guess our requests' seeds.
  std::uint32_t salt = 0;
};

/// Values that did not arrive, kept until a flush reports them.
struct failure_t {
  status_t status = status_t::ok;
  graph::origin_ref_t path;  ///< the vertex that refused a write, or the mount of a broken link
  std::uint64_t count = 0;   ///< writes, where that is known
};

struct router_hooks_t {
  /// Asks for a call to `service` at a time, 0 meaning soon. It may run with locks held.
  hook_t<instant_t> schedule;
  /// Keep the router and its graph alive for work that ends after a grace period.
  hook_t<> retain;
  hook_t<> release;
};

/// A node's peers, and what it has asked of them. It does no I/O: a driver feeds it frames (through
/// `ingress_t`), link changes and time, from one thread at a time.
class router_t {
 public:
  router_t(graph::graph_t& graph, const limits_t& limits, router_hooks_t hooks) noexcept;
  router_t(const router_t&) = delete;
  router_t& operator=(const router_t&) = delete;

  [[nodiscard]] graph::graph_t& graph() const noexcept { return graph_; }
  [[nodiscard]] mem::block_source_t& source() const noexcept { return graph_.source(); }
  [[nodiscard]] const limits_t& limits() const noexcept { return limits_; }
  [[nodiscard]] graph::backlog_pool_t& backlogs() noexcept { return backlogs_; }
  /// Wakes whoever waits for something that has just changed.
  void announce() const noexcept { graph_.hooks().on_room(); }

  [[nodiscard]] bool is_gateway_for(const peer_t& peer) const noexcept {
    return config_t::kHasDomain && limits_.gateway && !peer.is_member();
  }

  void retain() const noexcept { hooks_.retain(); }
  void release() const noexcept { hooks_.release(); }

  // ---- Any thread ----

  /// Adds a peer with no link yet. Members and a listener's clients go below a bus; anything else
  /// needs a path that no vertex, subscription or mount is using.
  [[nodiscard]] result_t<peer_ref_t> mount(bytes_t key, peer_t::kind_t kind,
                                           const peer_traits_t& traits) noexcept;
  /// The peer or bus whose mount is the longest prefix of `key`, if any.
  [[nodiscard]] peer_ref_t find_mount(bytes_t key) noexcept;
  [[nodiscard]] link_state_t state_of(const peer_t& peer) noexcept;
  /// False without memory.
  [[nodiscard]] bool list_members(mem::vector_t<peer_ref_t>& out) noexcept;
  /// Whether every member has sent its subscriptions and acknowledged ours.
  [[nodiscard]] bool members_have_answered() noexcept;

  /// Takes a reference to `subscription`. On success the caller runs its latch, if it has one.
  [[nodiscard]] status_t subscribe(subscription_t& subscription, bytes_t key) noexcept;
  /// Whether a peer has yet to answer it.
  [[nodiscard]] bool is_expecting(const subscription_t& subscription) noexcept;
  /// Closes and forgets it, unless that has been done.
  void unsubscribe(subscription_t& subscription) noexcept;

  /// Closes every subscription and refuses new ones, and peers' writes. Flows carry on.
  void stop() noexcept;
  [[nodiscard]] bool has_stopped() const noexcept { return stopped_.load(); }
  /// After `stop`: forgets one subscription and hands it over; nothing when none is left.
  [[nodiscard]] mem::ref_t<subscription_t> take_subscription() noexcept;

  /// A backlog may have room: has `service` called if anything here is waiting for some.
  void on_room() noexcept {
    if (wants_room_.load()) hooks_.schedule(0);
  }

  /// Has `service` look at `peer` at that time, 0 meaning soon.
  void attend(peer_t& peer, instant_t when) noexcept {
    peer.wants_service.store(true);
    hooks_.schedule(when);
  }

  // ---- The receiving thread ----

  void link_up(peer_t& peer, link_t& link) noexcept;
  /// The link broke, or could not be made. Only a dialled peer stays mounted.
  void link_down(peer_t& peer) noexcept;
  void unmount(peer_t& peer) noexcept;
  /// Must follow `link_down` for a member, once it is known whether that lives on. If so, it is
  /// mounted again as `successor`, and both ends' applications hear that values may be missing.
  /// Flushes wait for this, since nothing is owed to the dead.
  void settle_break(peer_t& member, peer_t* successor) noexcept;
  void service(instant_t now) noexcept;
  /// Keeps, for reports, why a link is down.
  void note_fault(peer_t& peer, std::string_view cause) noexcept;
  /// The same for what a peer was refused, or a would-be peer of a bus, and counts it.
  void note_refusal(peer_t& peer, std::string_view cause) noexcept;
  void note_refusal(peer_t& peer, const wire::fwd_t& request, status_t status,
                    std::string_view why = {}) noexcept;
  /// Whether more than one backlog's worth is queued on the peer's link.
  [[nodiscard]] bool is_swollen(peer_t& peer) const noexcept;
  /// Whether all the swollen links, this one included, are within the node's limit.
  [[nodiscard]] bool may_swell(peer_t& peer) noexcept;
  /// Runs the callbacks that are due, for states and for answers. Call it inside the section that
  /// they were noted in.
  void run_reports() noexcept {
    if (config_t::kRoutes && (!reports_.empty() || !answered_.empty())) run_due_reports();
  }

  // ---- For the router's own parts, with `guard` held ----

  enum class id_t : std::uint8_t { short_to_write, hard_to_guess };
  [[nodiscard]] bool enlist(addressee_t& addressee, const peer_t& correspondent,
                            id_t kind = id_t::short_to_write) noexcept;
  [[nodiscard]] bool renumber(addressee_t& addressee) noexcept;
  void delist(addressee_t& addressee) noexcept;
  [[nodiscard]] addressee_t* find(std::uint32_t id, const peer_t& from) const noexcept;
  // These two on the receiving thread.
  void note_answer(request_t& request) noexcept;
  void note_states(state_report_t& report) noexcept { reports_.push_back(report); }

  /// The mount of a member that subscribed here and whose break is not settled, if there is one.
  [[nodiscard]] const graph::origin_ref_t& unsettled() const noexcept { return unsettled_; }
  void note_failure(failure_t failure) noexcept;
  [[nodiscard]] failure_t take_failure() noexcept { return std::exchange(failure_, {}); }
  [[nodiscard]] const mem::list_t<peer_t>& peers() const noexcept { return peers_; }
  [[nodiscard]] const mem::list_t<subscription_t>& subscriptions() const noexcept {
    return subscriptions_;
  }

  mem::guard_t guard;
  /// Told what a peer was refused, once for each peer. It is set before there is one.
  hook_t<std::string_view> on_first_refusal;

 private:
  [[nodiscard]] peer_t* longest_mount(bytes_t key) const noexcept;
  [[nodiscard]] bool is_in_use(bytes_t key) noexcept;
  [[nodiscard]] bool open_legs_to(peer_t& member) noexcept;
  [[nodiscard]] status_t open_legs(subscription_t& subscription, bytes_t key) noexcept;
  [[nodiscard]] bool insert(addressee_t& addressee) noexcept;
  void displace_feeds() noexcept;
  template <class Test>
  void forget_swollen(Test test) noexcept {
    swollen_.truncate(swollen_.size() - std::ranges::remove_if(swollen_, test).size());
  }
  static void bequeath_totals(peer_t& peer) noexcept;
  void run_due_reports() noexcept;
  void close(subscription_t& subscription) noexcept;
  void disconnect(peer_t& peer, peer_t::state_t state) noexcept;
  [[nodiscard]] instant_t service(peer_t& peer, instant_t now, bool& wants_room) noexcept;

  graph::graph_t& graph_;
  limits_t limits_;
  router_hooks_t hooks_;
  graph::backlog_pool_t backlogs_;
  mem::atomic_t<bool> stopped_{false};
  mem::atomic_t<bool> wants_room_{false};
  mem::atomic_t<bool> has_new_mount_{false};

  mem::list_t<peer_t> peers_;
  mem::index_t<peer_t> mounts_;
  mem::list_t<subscription_t> subscriptions_;
  mem::index_t<addressee_t> addressees_;
  std::uint32_t last_id_ = 0;
  std::uint32_t last_connection_ = 0;
  failure_t failure_;
  graph::origin_ref_t unsettled_;
  std::size_t unsettled_count_ = 0;

  mem::list_t<request_t> answered_;
  mem::list_t<state_report_t> reports_;
  mem::vector_t<peer_t*> swollen_;
};

}  // namespace tr::net
