#include <tracer/graph/dispatch.hpp>
#include <tracer/net/router.hpp>

// The router's record of this node's own subscriptions, and of which peers each one hears.
namespace tr::net {

status_t router_t::subscribe(subscription_t& subscription, bytes_t key) noexcept {
  const graph::section_t section;
  const mem::guard_scope_t lock(guard);
  const status_t status = has_stopped() ? status_t::closed : open_legs(subscription, key);
  for (leg_t& leg : subscription.legs) {
    if constexpr (!config_t::kRoutes) break;
    if (failed(status)) {
      leg.cancel();
    } else {
      leg.ask();
    }
  }
  if (failed(status)) return status;
  // One reference for the list, and one that `graph_t::detach` retires.
  subscription.retain();
  subscription.retain();
  subscriptions_.push_back(subscription);
  return status_t::ok;
}

// Attaching comes last, so that no callback runs for a subscription that then fails.
status_t router_t::open_legs(subscription_t& subscription, bytes_t key) noexcept {
  if (peer_t* peer = longest_mount(key)) {
    if (peer->kind == peer_t::kind_t::bus) return status_t::invalid_path;
    if (peer->group) return status_t::denied;
    const bytes_t mount = peer->mount->key();
    return leg_t::open(subscription, *peer, mount, key.subspan(mount.size()))
               ? status_t::ok
               : status_t::backpressure;
  }
  for (peer_t& peer : peers_) {
    if (peer.is_member() && !leg_t::open(subscription, peer, {}, key))
      return status_t::backpressure;
  }
  return graph_.attach(key, subscription,
                       subscription.wants_current ? graph::start_t::subtree : graph::start_t::live);
}

bool router_t::open_legs_to(peer_t& member) noexcept {
  for (subscription_t& subscription : subscriptions_) {
    if (!subscription.vertex || subscription.is(graph::edge_t::kClosed)) continue;
    wire::key_t key;
    subscription.vertex->append_key(key);
    if (!leg_t::open(subscription, member, {}, key.bytes())) return false;
  }
  return true;
}

bool router_t::is_expecting(const subscription_t& subscription) noexcept {
  const mem::guard_scope_t lock(guard);
  for (const leg_t& leg : subscription.legs) {
    if (leg.is_expecting()) return true;
  }
  return false;
}

void router_t::close(subscription_t& subscription) noexcept {
  if (!subscription.close()) return;
  if constexpr (config_t::kRoutes) {
    for (leg_t& leg : subscription.legs) leg.cancel();
  }
  graph_.detach(subscription);
}

void router_t::unsubscribe(subscription_t& subscription) noexcept {
  const graph::section_t section;
  const mem::guard_scope_t lock(guard);
  close(subscription);
  if (!subscriptions_.is_linked(subscription)) return;
  subscriptions_.remove(subscription);
  subscription.release();  // never the last: the caller has one
}

void router_t::stop() noexcept {
  const graph::section_t section;
  const mem::guard_scope_t lock(guard);
  if (stopped_.exchange(true)) return;
  for (subscription_t& subscription : subscriptions_) close(subscription);
}

mem::ref_t<subscription_t> router_t::take_subscription() noexcept {
  const mem::guard_scope_t lock(guard);
  return mem::ref_t<subscription_t>::adopt(subscriptions_.pop_front());
}

void router_t::note_answer(request_t& request) noexcept { answered_.push_back(request); }

void router_t::run_due_reports() noexcept {
  while (const request_t* request = answered_.pop_front()) {
    const hook_t<> done = request->done;
    done();
  }
  while (state_report_t* report = reports_.pop_front()) {
    subscription_t& subscription = *report->subscription;
    const auto tell = [&](status_t state) {
      graph::as_callback(subscription, [&] { subscription.on_state(state); });
    };
    if (failed(report->failure)) tell(std::exchange(report->failure, status_t::ok));
    if (std::exchange(report->is_live, false)) tell(status_t::ok);
    if (std::exchange(report->has_lagged, false)) tell(status_t::lagged);
  }
}

}  // namespace tr::net
