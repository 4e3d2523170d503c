#include <tracer/graph/dispatch.hpp>
#include <tracer/graph/latch.hpp>
#include <tracer/net/feed.hpp>
#include <tracer/net/router.hpp>

// A feed's life: opening, credit, its lease, and ending.
namespace tr::net {
namespace {

using graph::backlog_t;

std::size_t backlog_limit(const peer_t& peer, const terms_t& terms) noexcept {
  const limits_t& limits = peer.router.limits();
  if (!config_t::kHasExtensions || terms.backlog == 0) return limits.backlog;
  // Only a member is trusted with more than this node would give.
  const std::size_t most = peer.is_member() ? limits.node_backlog : limits.backlog;
  return static_cast<std::size_t>(std::min<std::uint64_t>(terms.backlog, most));
}

graph::start_t start_of(const terms_t& terms) noexcept {
  if (!terms.current) return graph::start_t::live;
  return terms.is_plain() ? graph::start_t::own_value : graph::start_t::subtree;
}

}  // namespace

feed_t::feed_t(peer_t& peer, graph::origin_ref_t path, bytes_t route, const terms_t& terms) noexcept
    : edge_t(on_sample, this, terms.exact ? kWatcher : 0),
      flow_t(peer, peer.router.backlogs(), backlog_limit(peer, terms),
             terms.latest ? backlog_t::mode_t::latest : backlog_t::mode_t::every, kEndlessCredit),
      owner_(peer_ref_t::retain(&peer)),
      path_(std::move(path)),
      terms_(terms),
      leased_(!is_plain() && (peer.lossy || !seed_t::is_one_segment(route))),
      delivery_(peer.source, wire::op_t::write, route, {}),
      record_(peer.source),
      note_(peer.source) {
  if (leased_) terms_.credit = std::min(terms_.credit, peer.lossy ? kLossyWindow : kRoutedWindow);
  // Only a whole run is known to fit every link on the way. Shared memory would repeat a position.
  if (leased_ && (terms_.run_bytes < kRunBytes || !peer.is_wide() || peer.is_member()))
    terms_.run_bytes = 0;
  if constexpr (config_t::kRoutes) {
    terms_.run_bytes = static_cast<std::uint16_t>(
        std::min<std::size_t>(terms_.run_bytes, leased_ ? kRunBytes : peer.max_frame.load()));
  }
  if (!is_plain()) {
    credit_ = static_cast<credit_t>(std::min<std::uint64_t>(terms_.credit, kEndlessCredit));
    terms_.credit = static_cast<std::uint32_t>(credit_);
  }
  if (!delivery_.finish()) return;
  route_ = delivery_.dst(route.size());
  if constexpr (!config_t::kHasExtensions) return;
  const std::size_t max_frame = peer.max_frame;
  max_content_ = max_frame - std::min(max_frame, delivery_.overhead() + kNoteOverhead);
}

feed_t* feed_t::open(peer_t& peer, bytes_t key, bytes_t route, const terms_t& terms,
                     const wire::tlv_t& subscriber) noexcept {
  router_t& router = peer.router;
  graph::origin_ref_t path;
  if constexpr (config_t::kHasExtensions) {
    path = graph::origin_t::make(peer.source, key);
    if (!path) return nullptr;
  }
  auto feed = mem::ref_t<feed_t>::adopt(
      mem::create<feed_t>(peer.source, peer, std::move(path), route, terms));
  if (!feed) return nullptr;
  // A plain subscriber finds its slot by its record. Otherwise it is only to be looked at.
  if (config_t::kReports || feed->is_plain()) {
    feed->record_.bare(subscriber.header.stripped(), subscriber.body());
  }
  if (!feed->record_.ok() || !feed->delivery_.ok()) return nullptr;

  const bool stood_in_for = config_t::kHasDomain && peer.stand_in && !terms.exact;
  if (stood_in_for) feed->gate_ = gate_t::shut;
  {
    const mem::guard_scope_t lock(router.guard);
    if (config_t::kHasExtensions && !router.enlist(*feed, peer, router_t::id_t::hard_to_guess))
      return nullptr;
    const auto start = stood_in_for ? graph::start_t::live : start_of(terms);
    // A feed runs no user code, so on one core the guard can keep publishers out, with no latch.
    if (failed(
            router.graph().attach(key, *feed, config_t::kIsSmall ? graph::start_t::live : start))) {
      router.delist(*feed);
      return nullptr;
    }
    const mem::guard_scope_t peer_lock(peer.guard);
    if (config_t::kRoutes && (!feed->leased_ || feed->terms_.run_bytes != 0))
      feed->run_ = peer.start_run();
    peer.feeds.push_back(*feed);
    if (config_t::kIsSmall && start != graph::start_t::live) {
      feed->offer_stored(*feed->vertex, start == graph::start_t::subtree);
    }
  }
  ++peer.feed_count;
  if (feed->leased_) {
    peer.leases.push_back(*feed);
    router.attend(peer, 0);
  }
  if (!config_t::kIsSmall && feed->latch) feed->latch->run();
  return feed.leak();
}

// In key order, as a small index keeps its items.
void feed_t::offer_stored(const graph::vertex_t& from, bool with_subtree) noexcept {
  if (const graph::value_ref_t value =
          from.is_visible() ? from.slot.load() : graph::value_ref_t()) {
    graph::delivery_t delivery(*value, from, graph::delivery_t::kSnapshot);
    graph::deliver(*this, delivery);
  }
  if (with_subtree)
    from.children.for_each([&](graph::vertex_t& child) { offer_stored(child, true); });
}

grant_t feed_t::grant() const noexcept {
  const auto renew_ms = static_cast<std::uint32_t>(check_period(peer_.lossy) / kMillisecond);
  return {.slot = slot, .credit = terms_.credit, .renew_ms = leased_ ? renew_ms : 0};
}

void feed_t::on_consumed(std::uint64_t charge, const return_address_t& address) noexcept {
  silent_checks_ = 0;
  const mem::guard_scope_t lock(peer_.guard);
  if (!is_plain() && charge > consumed_ && charge <= position_.charge) {
    credit_ += static_cast<credit_t>(charge - std::exchange(consumed_, charge));
    resume();
  }
  if (!leased_ || peer_.link->queued() > 2 * peer_.max_frame + kRoutedWindow) return;
  // Sent under the guard, so that no delivery can come between the position and the reply.
  fwd_builder_t reply(peer_.source, wire::op_t::reply, address.request_src, address.request_dst);
  reply.children().number(static_cast<std::uint8_t>(wire::reply_kind_t::result));
  progress_note().write(reply.children());
  reply.send(*peer_.link);
}

// Checks are counted rather than timed, so that a pause of our own is not taken for the peer's.
instant_t feed_t::check_lease(instant_t now) noexcept {
  if (next_lease_check_ > now) return next_lease_check_;
  constexpr instant_t kPeriod = check_period(false);
  next_lease_check_ = now + kPeriod;
  if (++silent_checks_ > kLease / kPeriod) {
    cancel(/*link_broke=*/true);
    return kNever;
  }
  // A barrier may have been lost on the way.
  const mem::guard_scope_t lock(peer_.guard);
  if (barrier_out_ && !relies_on_link() && !peer_.link->is_congested()) send_barrier();
  return next_lease_check_;
}

// A Tracer consumer may subscribe to what does not exist, so it stays and hears the path again.
void feed_t::on_retired() noexcept {
  if (config_t::kHasVertexExtras && is_plain()) cancel_soon();
}

void feed_t::cancel_soon() noexcept {
  close();
  peer_.has_closed_feeds.store(true);
  peer_.router.attend(peer_, 0);
}

void feed_t::dismiss() noexcept {
  if (!is_plain()) peer_.replies.send({key(), route_, {}}, {.status = status_t::link_down});
  cancel();
}

bool feed_t::is_for_domain(const peer_t& peer, bytes_t route,
                           const wire::tlv_t& subscriber) noexcept {
  return peer.is_member() && seed_t::of_whole(route).kind == seed_t::kind_t::subscription &&
         wire::find_child(subscriber, wire::type_t::path).body().empty();
}

bool feed_t::is_for_domain() const noexcept {
  return is_for_domain(peer_, route_, wire::reader_t(record()).next());
}

void feed_t::evict(peer_t& peer, bytes_t route) noexcept {
  for (feed_t& feed : peer.feeds) {
    if (feed.delivers_to(peer, route)) feed.cancel(/*link_broke=*/true);
  }
}

bool feed_t::supersede(peer_t& peer, bytes_t key, bytes_t route, std::uint32_t series) noexcept {
  if constexpr (!config_t::kRoutes) return true;
  if (series == 0 || !seed_t::is_one_segment(route)) return true;
  graph::graph_t& graph = peer.router.graph();
  for (std::size_t slot = graph.slot_count(key); slot-- != 0;) {
    feed_t* earlier = of(graph.edge_at(key, slot));
    if (!earlier || &earlier->peer_ != &peer || earlier->terms_.series != series ||
        !seed_t::is_one_segment(earlier->route_)) {
      continue;
    }
    const std::uint32_t step =
        seed_t::of_whole(route).number - seed_t::of_whole(earlier->route_).number;
    if (static_cast<std::int32_t>(step) <= 0) return false;
    earlier->cancel();
    break;
  }
  return true;
}

bool feed_t::is_in_doubt() const noexcept {
  // A member's link breaks when the member dies, and nothing is owed to the dead.
  if (peer_.is_member() && !leased_) return false;
  if (!backlog_.empty() || confirmed_ < wanted_) return true;
  if (relies_on_link() || confirmed_ == sent_) return false;
  return leased_ || peer_.link->arrived() < peer_.link->accepted();
}

void feed_t::cancel(bool link_broke) noexcept {
  router_t& router = peer_.router;
  close();
  --peer_.feed_count;
  if (leased_) peer_.leases.remove(*this);
  if constexpr (config_t::kHasDomain) {
    if (const mem::ref_t<subscription_t> members = std::move(relay)) router.unsubscribe(*members);
  }
  const mem::guard_scope_t lock(router.guard);
  router.graph().detach(*this);
  const mem::guard_scope_t peer_lock(peer_.guard);
  if (link_broke && is_in_doubt()) router.note_failure({status_t::link_down, peer_.mount, 0});
  if constexpr (config_t::kReports) {
    record_t counts;
    add_counts(counts);
    peer_.totals.delivered.add(counts.delivered);
    peer_.totals.lost.add(counts.lost + (link_broke ? counts.backlog : 0));
  }
  router.delist(*this);
  peer_.feeds.remove(*this);
  end();
  router.announce();
}

void feed_t::destroy() noexcept { mem::destroy(peer_.source, this); }

}  // namespace tr::net
