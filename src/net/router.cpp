#include <tracer/graph/dispatch.hpp>
#include <tracer/net/feed.hpp>
#include <tracer/net/request.hpp>
#include <tracer/net/router.hpp>
#include <tracer/net/stand_in.hpp>

#include "mount_vertices.hpp"

namespace tr::net {

using kind_t = peer_t::kind_t;
using state_t = peer_t::state_t;

namespace {

std::size_t queued_for(peer_t& peer) noexcept {
  const mem::guard_scope_t lock(peer.guard);
  return peer.link ? peer.link->queued() : 0;
}

}  // namespace

router_t::router_t(graph::graph_t& graph, const limits_t& limits, router_hooks_t hooks) noexcept
    : graph_(graph),
      limits_(limits),
      hooks_(hooks),
      backlogs_{graph.source(), limits.node_backlog, graph.hooks().on_room},
      swollen_(graph.source()) {}

result_t<peer_ref_t> router_t::mount(bytes_t key, kind_t kind,
                                     const peer_traits_t& traits) noexcept {
  const auto no_memory = std::unexpected(status_t::backpressure);
  graph::origin_ref_t path;
  if constexpr (peer_t::kHasMount) {
    path = graph::origin_t::make(source(), key);
    if (!path) return no_memory;
  }
  auto peer =
      peer_ref_t::adopt(mem::create<peer_t>(source(), *this, std::move(path), kind, traits));
  if (!peer || (peer_t::kIsNamed && !peer->subject_->ok())) return no_memory;

  const graph::section_t section;
  const mem::guard_scope_t lock(guard);
  if constexpr (!config_t::kRoutes) {
    // Nothing leads through it, so it needs no place in the tree.
    peers_.push_back(*peer);
    peer->retain();
    return peer;
  }
  if (peer->is_below_bus() ? mounts_.find(key) != nullptr : is_in_use(key)) {
    return std::unexpected(status_t::in_use);
  }
  if (peer->is_below_bus()) peer->bus = peer_ref_t::retain(longest_mount(key));
  if (!mounts_.insert(source(), *peer)) return no_memory;
  if (peer->is_member() && !open_legs_to(*peer)) {
    for (leg_t& leg : peer->legs) leg.cancel();
    mounts_.erase(source(), *peer);
    return no_memory;
  }
  peers_.push_back(*peer);
  peer->retain();
  if (!peer->is_below_bus() && addressees_.size() != 0) {
    has_new_mount_.store(true);
    hooks_.schedule(0);
  }
  return peer;
}

// A peer may have subscribed to a path before it led through a mount.
void router_t::displace_feeds() noexcept {
  const mem::guard_scope_t lock(guard);
  for (peer_t& peer : peers_) {
    for (feed_t& feed : peer.feeds) {
      const peer_t* mount = longest_mount(feed.key());
      if (mount && mount->mount->key().size() < feed.key().size() && !feed.is_for_domain())
        feed.cancel_soon();
    }
  }
}

bool router_t::is_swollen(peer_t& peer) const noexcept {
  return queued_for(peer) >= std::max<std::size_t>(limits_.backlog, kDeliveryWindow);
}

bool router_t::may_swell(peer_t& peer) noexcept {
  forget_swollen([&](peer_t* other) { return other == &peer || !is_swollen(*other); });
  std::size_t queued = queued_for(peer);
  for (peer_t* other : swollen_) queued += queued_for(*other);
  return swollen_.push_back(&peer) && queued < limits_.node_backlog;
}

bool router_t::is_in_use(bytes_t key) noexcept {
  if (longest_mount(key) || graph_.find(key).vertex) return true;
  for (const peer_t& peer : peers_) {
    if (starts_with(peer.mount->key(), key)) return true;
  }
  for (const subscription_t& subscription : subscriptions_) {
    if (!subscription.vertex || subscription.is(graph::edge_t::kClosed)) continue;
    wire::key_t subscribed;
    subscription.vertex->append_key(subscribed);
    if (starts_with(subscribed.bytes(), key)) return true;
  }
  return false;
}

// A relayed path is unchecked, so the search stops at an escape record or an overrun.
peer_t* router_t::longest_mount(bytes_t key) const noexcept {
  if constexpr (!config_t::kRoutes) return nullptr;
  peer_t* longest = nullptr;
  for (std::size_t end = 0; end < key.size() && key[end] != std::byte{} && mounts_.size() != 0;) {
    end += 1 + static_cast<std::size_t>(key[end]);
    if (end > std::min(key.size(), wire::kMaxKeyBytes)) break;
    peer_t* peer = mounts_.find(key.first(end));
    if (peer && peer->kind != kind_t::bus) return peer;
    if (peer) longest = peer;
  }
  return longest;
}

peer_ref_t router_t::find_mount(bytes_t key) noexcept {
  if constexpr (!config_t::kRoutes) return {};
  const mem::guard_scope_t lock(guard);
  return peer_ref_t::retain(longest_mount(key));
}

link_state_t router_t::state_of(const peer_t& peer) noexcept {
  const mem::guard_scope_t lock(guard);
  return peer.link_state();
}

bool router_t::list_members(mem::vector_t<peer_ref_t>& out) noexcept {
  const mem::guard_scope_t lock(guard);
  for (peer_t& peer : peers_) {
    if (peer.is_member() && !out.push_back(peer_ref_t::retain(&peer))) return false;
  }
  return true;
}

bool router_t::members_have_answered() noexcept {
  const mem::guard_scope_t lock(guard);
  for (peer_t& peer : peers_) {
    const mem::guard_scope_t peer_lock(peer.guard);
    if (peer.is_member() && (peer.stand_in || peer.unanswered_legs != 0)) return false;
  }
  return true;
}

void router_t::link_up(peer_t& peer, link_t& link) noexcept {
  const graph::section_t section;
  {
    const mem::guard_scope_t lock(guard);
    peer.state = state_t::up;
    peer.connection = config_t::kRoutes ? std::max<std::uint32_t>(++last_connection_, 1) : 1;
    {
      const mem::guard_scope_t peer_lock(peer.guard);
      peer.link = &link;
    }
    if constexpr (config_t::kRoutes) {
      for (leg_t& leg : peer.legs) leg.on_link_up();
      for (request_t& request : peer.requests) request.send();
      const mem::guard_scope_t peer_lock(peer.guard);
      if (peer.is_member()) link.send({.lead = kEmptyStatus, .tail = {}});
      peer.outbox->on_link_up();
    }
  }
  announce();
  deliver_link_state(peer);
}

void router_t::link_down(peer_t& peer) noexcept {
  if (peer.is_member() && peer.feed_count != 0) {
    const mem::guard_scope_t lock(guard);
    peer.is_unsettled = true;
    unsettled_ = peer.mount;
    ++unsettled_count_;
  }
  if (peer.kind == kind_t::dialled) peer.totals.redials.add();
  disconnect(peer, peer.kind == kind_t::dialled ? state_t::down : state_t::gone);
}

void router_t::settle_break(peer_t& member, peer_t* successor) noexcept {
  const graph::section_t section;
  {
    const mem::guard_scope_t lock(guard);
    if (std::exchange(member.is_unsettled, false)) {
      if (--unsettled_count_ == 0) unsettled_ = {};
      if (successor) note_failure({status_t::link_down, member.mount, 0});
    }
    if (successor) {
      for (leg_t& leg : successor->legs) leg.report_gap();
    }
  }
  announce();
  run_reports();
}

void router_t::unmount(peer_t& peer) noexcept { disconnect(peer, state_t::gone); }

void router_t::disconnect(peer_t& peer, state_t state) noexcept {
  if (peer.state == state_t::gone) return;
  const graph::section_t section;
  const bool gone = state == state_t::gone;
  const bool is_news = gone || peer.state == state_t::up;
  if constexpr (config_t::kRoutes) {
    passes_t::revoke_all(peer);
    relayed_awaits_t::end_all(peer);
    forget_swollen([&](const peer_t* other) { return other == &peer; });
  }
  for (feed_t& feed : peer.feeds) feed.cancel(/*link_broke=*/true);
  stand_in_t::dismiss(peer);
  {
    const mem::guard_scope_t lock(guard);
    peer.state = state;
    {
      const mem::guard_scope_t peer_lock(peer.guard);
      if (config_t::kReports && peer.link) peer.totals.bytes_sent.add(peer.link->accepted());
      peer.link = nullptr;
      peer.reply_debt = 0;
      if constexpr (config_t::kRoutes) {
        peer.labels->clear();
        const std::uint64_t writes = peer.outbox->on_link_down(gone);
        if (writes != 0) note_failure({status_t::link_down, peer.mount, writes});
        peer.totals.lost.add(writes);
      }
      if (gone) bequeath_totals(peer);
    }
    if constexpr (config_t::kRoutes) {
      for (leg_t& leg : peer.legs) leg.on_link_down();
      for (request_t& request : peer.requests) request.answer({.status = status_t::link_down});
      if (gone) mounts_.erase(source(), peer);
    }
    if (gone) peers_.remove(peer);
  }
  peer.replies.abandon();
  if constexpr (config_t::kRoutes) peer.lane_positions->clear();
  announce();
  if (is_news) deliver_link_state(peer);
  run_reports();
  if (gone) peer.release();
}

void router_t::service(instant_t now) noexcept {
  if constexpr (!config_t::kHasExtensions) return;  // nothing in plain v1 is timed
  const graph::section_t section;
  // Raised before looking, so that room made meanwhile brings another call.
  wants_room_.store(true);
  if (config_t::kRoutes && has_new_mount_.load() && has_new_mount_.exchange(false))
    displace_feeds();
  mem::list_t<peer_t, busy_tag_t> busy;
  {
    const mem::guard_scope_t lock(guard);
    for (peer_t& peer : peers_) {
      if (peer.wants_service.load() && peer.wants_service.exchange(false)) busy.push_back(peer);
    }
  }
  bool wants_room = false;
  while (peer_t* peer = busy.pop_front()) {
    bool peer_wants_room = false;
    const instant_t next = service(*peer, now, peer_wants_room);
    if (next != kNever || peer_wants_room) attend(*peer, next);
    wants_room |= peer_wants_room;
  }
  wants_room_.store(wants_room);
  run_reports();
}

instant_t router_t::service(peer_t& peer, instant_t now, bool& wants_room) noexcept {
  instant_t next = peer.replies.service(now, wants_room);
  if ((config_t::kHasVertexExtras || config_t::kRoutes) && peer.has_closed_feeds.exchange(false)) {
    for (feed_t& feed : peer.feeds) {
      if (feed.is(graph::edge_t::kClosed)) feed.dismiss();
    }
  }
  for (feed_t& feed : peer.leases) next = std::min(next, feed.check_lease(now));
  if constexpr (!config_t::kRoutes) return next;

  const mem::guard_scope_t lock(guard);
  for (leg_t& leg : peer.parked_legs) next = std::min(next, leg.service(now, wants_room));
  if (peer.next_request_deadline <= now) {
    peer.next_request_deadline = kNever;
    for (request_t& request : peer.requests) {
      if (request.deadline <= now) {
        request.answer({.status = status_t::timeout});
      } else {
        peer.next_request_deadline =
            std::min(peer.next_request_deadline, std::max(request.deadline, now + kMillisecond));
      }
    }
  }
  const mem::guard_scope_t peer_lock(peer.guard);
  return std::min({next, peer.next_request_deadline, peer.outbox->service(now)});
}

// Beyond a forwarder, only its seed shows that a frame is for us, and not for the node that was
// here before.
bool router_t::enlist(addressee_t& addressee, const peer_t& correspondent, id_t kind) noexcept {
  do {
    const std::uint32_t count = ++last_id_;
    addressee.id = kind == id_t::short_to_write
                       ? count
                       : hash_bytes(mem::key_bytes(count), limits_.salt) * (limits_.salt | 1);
  } while (addressee.id == 0 || addressees_.find(addressee.index_key()));
  addressee.correspondent = &correspondent;
  return insert(addressee);
}

bool router_t::insert(addressee_t& addressee) noexcept {
  if (addressees_.insert(source(), addressee)) return true;
  addressee.id = 0;
  return false;
}

// Upwards, so that the peer can tell the later of two requests.
bool router_t::renumber(addressee_t& addressee) noexcept {
  const std::uint32_t before = addressee.id;
  if (before == 0) return enlist(addressee, *addressee.correspondent, id_t::hard_to_guess);
  delist(addressee);
  addressee.id = before;
  do {
    ++addressee.id;
  } while (addressee.id == 0 || addressees_.find(addressee.index_key()));
  return insert(addressee);
}

void router_t::delist(addressee_t& addressee) noexcept {
  if (config_t::kHasExtensions && addressee.id != 0) addressees_.erase(source(), addressee);
  addressee.id = 0;
}

addressee_t* router_t::find(std::uint32_t id, const peer_t& from) const noexcept {
  addressee_t* addressee = addressees_.find(mem::key_bytes(id));
  return addressee && addressee->correspondent == &from ? addressee : nullptr;
}

void router_t::note_failure(failure_t failure) noexcept {
  if (!failed(failure_.status)) {
    failure_ = std::move(failure);
  } else {
    failure_.count += failure.count;
  }
}

}  // namespace tr::net
