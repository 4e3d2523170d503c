#include <tracer/graph/dispatch.hpp>
#include <tracer/net/fwd_builder.hpp>
#include <tracer/net/router.hpp>

namespace tr::net {
namespace {

using wire::level_t;
using wire::op_t;
using kind_t = seed_t::kind_t;

constexpr instant_t kRetryPause = 1'000'000'000;
// A plain node answers alike for a free slot and for one past its last.
constexpr std::uint16_t kMaxProbeMisses = 256;

/// Sends a request to one of `:subscribers`, with the payload that `write` makes.
template <class Write>
void send_to_slot(peer_t& peer, op_t op, bytes_t key, std::optional<std::uint16_t> slot,
                  bytes_t src, Write write) noexcept {
  const level_t level{kSubscribersField, slot ? level_t::mode_t::indexed : level_t::mode_t::append,
                      slot.value_or(0)};
  fwd_builder_t request(peer.source, op, key, src, {&level, 1});
  write(request.children());
  const mem::guard_scope_t lock(peer.guard);
  request.send(*peer.link);
}

terms_t terms_of(const subscription_t& subscription, const limits_t& limits) noexcept {
  const std::size_t asked = subscription.backlog_limit();
  const std::size_t backlog = asked != 0 ? asked : limits.backlog;
  const std::size_t window = subscription.wants_latest
                                 ? kLatestWindow
                                 : std::clamp<std::size_t>(backlog / 4, 1, kDeliveryWindow);
  return {.credit = static_cast<std::uint32_t>(window),
          .backlog = asked,
          .current = subscription.wants_current,
          .latest = subscription.wants_latest,
          .exact = subscription.is(graph::edge_t::kWatcher)};
}

}  // namespace

leg_t::leg_t(subscription_t& subscription, peer_t& peer, graph::origin_ref_t path,
             std::size_t prefix_size) noexcept
    : subscription_(&subscription),
      peer_(peer_ref_t::retain(&peer)),
      path_(std::move(path)),
      prefix_size_(prefix_size),
      terms_(terms_of(subscription, peer.router.limits())),
      origin_(path_) {}

leg_t* leg_t::open(subscription_t& subscription, peer_t& peer, bytes_t prefix,
                   bytes_t key) noexcept {
  graph::origin_ref_t path = graph::origin_t::make(peer.source, prefix, key);
  if (!path) return nullptr;
  auto* leg = mem::create<leg_t>(peer.source, subscription, peer, std::move(path), prefix.size());
  if (!leg || !peer.router.enlist(*leg, peer)) {
    mem::destroy(peer.source, leg);
    return nullptr;
  }
  subscription.legs.push_back(*leg);
  peer.legs.push_back(*leg);
  return leg;
}

bool leg_t::is_expecting() const noexcept {
  return state_ == state_t::asked || peer_->state == peer_t::state_t::pending;
}

void leg_t::set_state(state_t state) noexcept {
  if (state_ == state_t::asked) --peer_->unanswered_legs;
  if (state == state_t::asked) ++peer_->unanswered_legs;
  state_ = state;
}

void leg_t::ask() noexcept {
  if (!peer_->link) return;
  set_state(state_t::asked);
  const seed_path_t here = seed(kind_t::subscription);
  send_to_slot(*peer_, op_t::write, key(), std::nullopt, here.bytes(),
               [&](wire::writer_t& out) { terms_.write(out, here.bytes()); });
}

void leg_t::on_reply(const reply_t& reply) noexcept {
  if (state_ == state_t::asked) {
    on_answer(reply);
  } else if (state_ == state_t::probing) {
    on_probe(reply);
  }
}

void leg_t::on_answer(const reply_t& reply) noexcept {
  const auto slot = wire::find_number<std::uint16_t>(reply.result, key::kSlot);
  plain_ = !slot;
  slot_ = slot.value_or(0);
  set_state(failed(reply.status) ? state_t::refused : state_t::live);
  peer_->router.announce();
  if (!subscription_) {
    withdraw();
    return;
  }
  // A subscription to the domain is live from the start, whatever its members say.
  const bool is_news = failed(reply.status) || !subscription_->vertex;
  if (std::exchange(reported_, reply.status) != reply.status && is_news) {
    peer_->router.note_state(*subscription_, reply.status);
  }
  if (state_ == state_t::refused) {
    retry_at_ = 0;
    park();
  } else if (!plain_) {
    grant_at_ = std::max<std::uint32_t>(terms_.credit / 4, 1);
    if (owed_ >= grant_at_) park();
  }
}

void leg_t::deliver(subscription_t& subscription, const wire::fwd_t& frame,
                    graph::value_t* block) noexcept {
  if (!frame.rest.empty()) read_note(wire::reader_t(frame.rest).next());
  const bool within_credit = owed_ < terms_.credit;
  owed_ += charge_of(frame.argument.header.length);
  unconfirmed_ = true;

  graph::value_t* value = origin_ ? take_value(peer_->source, frame.argument, block) : nullptr;
  if (value) [[likely]] {
    graph::delivery_t delivery(*value, *origin_, within_credit ? graph::delivery_t::kMustQueue : 0);
    delivery.lost = std::exchange(lost_, 0);
    delivery.flags = std::exchange(subscription.resumed, false) ? graph::sample_t::kResumed : 0;
    graph::deliver(subscription, delivery);
    value->release();
  } else {
    lose_one(subscription);
  }
  if (owed_ >= grant_at_) [[unlikely]] {
    const mem::guard_scope_t lock(peer_->router.guard);
    if (!try_grant()) park();
  }
}

// The path stands until another note changes it. Without memory for it, its values count as lost.
void leg_t::read_note(const wire::tlv_t& note) noexcept {
  lost_ += wire::find_number<std::uint64_t>(note, key::kLost).value_or(0);
  const wire::tlv_t below = wire::find_pair(note, key::kPath, wire::type_t::path);
  if (!below) return;
  if (below.body().empty() || wire::check_key(below.body()) != wire::path_fault_t::none) {
    origin_ = path_;
  } else {
    origin_ = graph::origin_t::make(peer_->source, path_->key(), below.body());
    if (origin_) return;
    const mem::guard_scope_t lock(peer_->guard);
    peer_->link->abort(kOutOfMemory);
  }
}

void leg_t::lose_one(subscription_t& subscription) noexcept {
  ++lost_;
  graph::as_callback(subscription, [&] { subscription.on_state(status_t::lagged); });
}

void leg_t::on_barrier(const wire::tlv_t& note) noexcept {
  unconfirmed_ = wire::find_number<std::uint64_t>(note, key::kCount).value_or(0) != 0;
  const std::uint64_t lost = wire::find_number<std::uint64_t>(note, key::kLost).value_or(0);
  if (lost == 0) return;
  lost_ += lost;
  const mem::guard_scope_t lock(peer_->router.guard);
  if (subscription_) peer_->router.note_state(*subscription_, status_t::lagged);
}

// False if the credit has to wait for room.
bool leg_t::try_grant() noexcept {
  if (!subscription_ || state_ != state_t::live) return true;
  if (!subscription_->has_room(0)) return false;
  peer_->parked_legs.remove(*this);
  const auto credit = static_cast<std::uint32_t>(std::min<std::uint64_t>(owed_, UINT32_MAX));
  owed_ -= credit;
  grant_at_ = std::max<std::uint32_t>(terms_.credit / 4, 1);
  send_to_slot(*peer_, op_t::write, key(), slot_, seed(kind_t::subscription).bytes(),
               [&](wire::writer_t& out) {
                 out.nest(wire::type_t::settings, [&] { out.pair(key::kCredit, credit); });
               });
  return true;
}

void leg_t::park() noexcept {
  if (!subscription_) return;
  grant_at_ = UINT64_MAX;
  peer_->parked_legs.push_back(*this);
  peer_->router.attend(*peer_, 0);
}

instant_t leg_t::service(instant_t now) noexcept {
  if (state_ != state_t::refused) return try_grant() ? kNever : 0;
  if (retry_at_ == 0) retry_at_ = now + kRetryPause;
  if (retry_at_ > now) return retry_at_;
  peer_->parked_legs.remove(*this);
  ask();
  return kNever;
}

void leg_t::cancel() noexcept {
  std::exchange(subscription_, nullptr)->legs.remove(*this);
  peer_->parked_legs.remove(*this);
  if (state_ != state_t::asked) withdraw();
}

void leg_t::withdraw() noexcept {
  if (state_ != state_t::live) {
    remove();
  } else if (plain_) {
    set_state(state_t::probing);
    probe();
  } else {
    clear_slot();
  }
}

// A plain node does not say which slot it chose, so each is read until our own record turns up.
void leg_t::probe() noexcept {
  send_to_slot(*peer_, op_t::read, key(), slot_, seed(kind_t::subscription).bytes(),
               [](wire::writer_t&) {});
}

void leg_t::on_probe(const reply_t& reply) noexcept {
  const wire::tlv_t target = wire::find_child(reply.result, wire::type_t::path);
  if (same_bytes(target.body(), seed(kind_t::subscription).bytes())) {
    clear_slot();
    return;
  }
  probe_misses_ = failed(reply.status) ? probe_misses_ + 1 : 0;
  if (probe_misses_ == kMaxProbeMisses || slot_++ == UINT16_MAX) {
    remove();
  } else {
    probe();
  }
}

void leg_t::clear_slot() noexcept {
  send_to_slot(*peer_, op_t::write, key(), slot_, seed(kind_t::subscription).bytes(),
               [](wire::writer_t& out) { out.raw(kEmptyStatus); });
  remove();
}

void leg_t::on_link_down() noexcept {
  const bool was_live = state_ == state_t::live;
  set_state(state_t::idle);
  peer_->parked_legs.remove(*this);
  if (subscription_ && !subscription_->vertex) {
    subscription_->resumed |= was_live;
    if (std::exchange(reported_, status_t::link_down) != status_t::link_down) {
      peer_->router.note_state(*subscription_, status_t::link_down);
    }
  } else if (subscription_ && unconfirmed_) {
    // A member went without saying that it had sent everything. The others are still heard.
    subscription_->resumed = true;
    peer_->router.note_state(*subscription_, status_t::link_down);
    peer_->router.note_state(*subscription_, status_t::ok);
  }
  origin_ = path_;
  owed_ = 0;
  grant_at_ = UINT64_MAX;
  unconfirmed_ = false;
  if (!subscription_ || peer_->state == peer_t::state_t::gone) remove();
}

void leg_t::remove() noexcept {
  if (subscription_) std::exchange(subscription_, nullptr)->legs.remove(*this);
  set_state(state_t::idle);
  peer_->legs.remove(*this);
  peer_->router.delist(*this);
  graph::reclaimer_t::retire(*this);
}

void leg_t::reclaim() noexcept { mem::destroy(peer_->source, this); }

}  // namespace tr::net
