#include <tracer/net/fwd_builder.hpp>
#include <tracer/net/router.hpp>

// A leg's dealings with its producer: subscribing, credit and the lease.
namespace tr::net {
namespace {

using wire::level_t;
using wire::op_t;
using kind_t = seed_t::kind_t;

terms_t terms_of(const subscription_t& subscription, const limits_t& limits) noexcept {
  const std::size_t asked = subscription.backlog_limit();
  const std::size_t backlog = std::min(asked != 0 ? asked : limits.backlog, limits.node_backlog);
  const std::size_t window = subscription.wants_latest
                                 ? kLatestWindow
                                 : std::clamp<std::size_t>(backlog / 4, 1, kDeliveryWindow);
  return {.credit = static_cast<std::uint32_t>(window),
          .backlog = asked,
          .current = subscription.wants_current,
          .latest = subscription.wants_latest,
          .exact = subscription.is(graph::edge_t::kWatcher),
          .run_bytes = static_cast<std::uint16_t>(limits.max_frame >= kWideFrame
                                                      ? kRunBytes
                                                      : std::min(limits.max_frame, kRunBytes / 2))};
}

}  // namespace

leg_t::leg_t(subscription_t& subscription, peer_t& peer, graph::origin_ref_t path,
             std::size_t prefix_size) noexcept
    : subscription_(&subscription),
      peer_(peer_ref_t::retain(&peer)),
      path_(std::move(path)),
      prefix_size_(prefix_size),
      terms_(terms_of(subscription, peer.router.limits())) {
  if (peer.lossy) terms_.credit = std::min(terms_.credit, kLossyWindow);
  forget_progress();
}

leg_t* leg_t::open(subscription_t& subscription, peer_t& peer, bytes_t prefix,
                   bytes_t key) noexcept {
  graph::origin_ref_t path = graph::origin_t::make(peer.source, prefix, key);
  if (!path) return nullptr;
  auto* leg = mem::create<leg_t>(peer.source, subscription, peer, std::move(path), prefix.size());
  const auto id = prefix.empty() ? router_t::id_t::short_to_write : router_t::id_t::hard_to_guess;
  if (!leg || !peer.router.enlist(*leg, peer, id)) {
    mem::destroy(peer.source, leg);
    return nullptr;
  }
  subscription.legs.push_back(*leg);
  peer.legs.push_back(*leg);
  return leg;
}

fwd_builder_t leg_t::request(op_t op, bool to_slot, const seed_path_t& from) const noexcept {
  const level_t level{kSubscribersField,
                      to_slot ? level_t::mode_t::indexed : level_t::mode_t::append, slot_};
  return {peer_->source, op, key(), from.bytes(), {&level, 1}};
}

void leg_t::send(fwd_builder_t&& frame) noexcept {
  const mem::guard_scope_t lock(peer_->guard);
  frame.send(*peer_->link);
}

bool leg_t::is_expecting() const noexcept {
  return state_ == state_t::asked || peer_->state == peer_t::state_t::pending;
}

status_t leg_t::status() const noexcept {
  if (state_ == state_t::live) return status_t::ok;
  if (failed(reported_)) return reported_;
  return peer_->link ? status_t::timeout : status_t::link_down;
}

void leg_t::set_state(state_t state) noexcept {
  if (state_ == state_t::asked) --peer_->unanswered_legs;
  if (state == state_t::asked) ++peer_->unanswered_legs;
  state_ = state;
}

// `service` starts the wait, since only it knows the time.
void leg_t::wait(instant_t period) noexcept {
  period_ = period;
  due_ = 0;
  peer_->parked_legs.push_back(*this);
  peer_->router.attend(*peer_, 0);
}

void leg_t::report(status_t state) noexcept {
  // A subscription to the domain is live from the start, whatever its members say.
  const bool is_news = failed(state) || !subscription_->vertex;
  if (std::exchange(reported_, state) != state && is_news) tell(state);
}

void leg_t::tell(status_t state) noexcept {
  if (state == status_t::lagged) {
    untold_.has_lagged = true;
  } else {
    untold_.is_live = state == status_t::ok;
    if (failed(state)) untold_.failure = state;
  }
  untold_.subscription = subscription_;
  peer_->router.note_states(untold_);
}

void leg_t::forget_progress() noexcept {
  // Values can come ahead of the answer, so even a request that was never granted may have a gap.
  if (subscription_ && prefix_size_ != 0 && received_.charge != 0) {
    subscription_->resumed = true;
    tell(reported_ = status_t::link_down);
  }
  origin_ = path_;
  received_ = {};
  granted_ = 0;
  window_ = terms_.credit;
  grant_at_ = UINT64_MAX;
  unanswered_renewals_ = 0;
  unconfirmed_ = starved_ = false;
}

void leg_t::ask() noexcept {
  if (!peer_->link) return;
  if (id == 0) {
    ask_again();
    return;
  }
  if (peer_->lossy && terms_.series == 0) terms_.series = id;
  set_state(state_t::asked);
  period_ = 0;
  const bool is_for_domain = prefix_size_ == 0;
  const seed_path_t target = seed(kind_t::subscription);
  fwd_builder_t frame = request(op_t::write, false, target);
  terms_.write(frame.children(), is_for_domain ? bytes_t() : target.bytes());
  send(std::move(frame));
  if (!is_for_domain) wait(check_period(peer_->lossy));
}

// Under a new number, so that whatever is left of the old subscription goes unheard.
void leg_t::ask_again() noexcept {
  forget_progress();
  if (peer_->router.renumber(*this)) {
    ask();
    return;
  }
  const mem::guard_scope_t lock(peer_->guard);
  peer_->link->abort(kOutOfMemory);
}

void leg_t::on_reply(const reply_t& reply) noexcept {
  if (reply.to.kind == kind_t::probe) {
    // It overtook our request, so that was lost, or its answer was. On a lossy link the next
    // replaces it, and can then be cancelled.
    if (state_ != state_t::asked) return;
    if (subscription_ || peer_->lossy) {
      ask_again();
    } else {
      remove();
    }
  } else if (state_ == state_t::leaving || state_ == state_t::searching) {
    on_reply_while_leaving(reply);
  } else if (reply.to.kind != kind_t::subscription) {
    if (state_ == state_t::live && plain_) on_slots_listed(reply);
  } else if (state_ == state_t::asked) {
    on_answer(reply);
  } else if (state_ == state_t::live && failed(reply.status)) {
    on_broken();
  } else if (state_ == state_t::live) {
    unanswered_renewals_ = 0;
    catch_up_with(note_t::read(reply.result));
  }
}

void leg_t::on_answer(const reply_t& reply) noexcept {
  const std::optional<grant_t> grant = grant_t::read(reply.result);
  plain_ = !grant;
  forwarded_ = !same_bytes(reply.from, key());
  slot_ = grant ? grant->slot : 0;
  set_state(failed(reply.status) ? state_t::refused : state_t::live);
  period_ = 0;
  peer_->router.announce();
  if (!subscription_) {
    withdraw();
    return;
  }
  report(reply.status);
  if (state_ == state_t::refused) {
    wait(check_period(false) / 2);
  } else if (grant) {
    window_ = std::clamp<std::uint32_t>(grant->credit, 1, terms_.credit);
    if (grant->renew_ms != 0)
      wait(std::clamp(grant->renew_ms * kMillisecond, kLease / 100, kLease / 4));
    grant_at_ = (window_ + 3) / 4;
    if (received_.charge >= grant_at_) grant_when_there_is_room();
  } else if (is_unvouched()) {
    wait(check_period(false));
  }
}

bool leg_t::is_ours(const wire::tlv_t& subscriber) const noexcept {
  return same_bytes(wire::find_child(subscriber, wire::type_t::path).body(),
                    seed(kind_t::subscription).bytes());
}

// A plain node has no lease to renew, so its slots are read to see that it has not restarted.
void leg_t::on_slots_listed(const reply_t& reply) noexcept {
  for (wire::reader_t records(reply.result); const wire::tlv_t record = records.next();) {
    if (is_ours(record)) return;
  }
  if (reply.result.is(wire::type_t::point) || reply.status == status_t::not_found ||
      reply.status == status_t::invalid_path || reply.status == status_t::link_down) {
    on_broken();
  }
}

// The route failed further on, or the producer no longer knows us.
void leg_t::on_broken() noexcept {
  send_cancel();
  subscription_->resumed = true;
  report(status_t::link_down);
  ask_again();
}

void leg_t::grant_when_there_is_room() noexcept {
  if (!subscription_ || state_ != state_t::live) return;
  const bool was_starved = std::exchange(starved_, !subscription_->has_room(0));
  if (!starved_) {
    granted_ = received_.charge;
    grant_at_ = granted_ + ((window_ + 3) / 4);
    send_grant();
  } else if (!was_starved) {
    grant_at_ = UINT64_MAX;
    peer_->parked_legs.push_back(*this);
    peer_->router.attend(*peer_, 0);
  }
}

// A total, so that one which is lost is made good by the next.
void leg_t::send_grant() noexcept { tell_slot(key::kConsumed, granted_); }

instant_t leg_t::service(instant_t now, bool& wants_room) noexcept {
  if (starved_) grant_when_there_is_room();
  if (period_ != 0 && due_ <= now && std::exchange(due_, now + period_) != 0) on_timer();
  wants_room |= starved_;
  if (period_ == 0 && !starved_) peer_->parked_legs.remove(*this);
  return period_ != 0 ? due_ : kNever;
}

// Renewals are counted rather than timed, so that a pause of our own is not taken for the peer's.
void leg_t::on_timer() noexcept {
  if (state_ == state_t::refused) {
    ask_again();
  } else if (state_ == state_t::leaving || state_ == state_t::searching) {
    try_leaving_again();
  } else if (state_ == state_t::live && plain_) {
    send(request(op_t::read, false, seed(kind_t::request)));
  } else if (state_ == state_t::live && ++unanswered_renewals_ * period_ > kLease) {
    on_broken();
  } else if (state_ == state_t::live) {
    send_grant();
  } else if (state_ == state_t::asked) {
    const mem::guard_scope_t lock(peer_->guard);
    if (!peer_->link->is_congested())
      send_probe(*peer_->link, peer_->source, key(), seed(kind_t::probe));
  }
}

// Beyond a forwarder that has kept its name for us, the old subscription may have outlived the
// link.
void leg_t::on_link_up() noexcept {
  if (!failed(reported_)) {
    ask();
    return;
  }
  if (forwarded_ && id != 0) send_cancel();
  ask_again();
}

void leg_t::on_link_down() noexcept {
  const bool was_live = state_ == state_t::live;
  set_state(state_t::idle);
  peer_->parked_legs.remove(*this);
  period_ = 0;
  if (subscription_ && !subscription_->vertex) {
    subscription_->resumed |= was_live;
    report(status_t::link_down);
  } else if (unconfirmed_) {
    report_gap();  // it went without saying that it had sent everything
  }
  forget_progress();
  if (!subscription_ || peer_->state == peer_t::state_t::gone) remove();
}

void leg_t::report_gap() noexcept {
  if (!subscription_) return;
  subscription_->resumed = true;
  tell(status_t::link_down);
  tell(status_t::ok);
}

void leg_t::remove() noexcept {
  if (subscription_) std::exchange(subscription_, nullptr)->legs.remove(*this);
  set_state(state_t::idle);
  period_ = 0;
  peer_->parked_legs.remove(*this);
  peer_->legs.remove(*this);
  peer_->router.delist(*this);
  graph::reclaimer_t::retire(*this);
}

void leg_t::reclaim() noexcept { mem::destroy(peer_->source, this); }

}  // namespace tr::net
