#include <tracer/graph/latch.hpp>
#include <tracer/net/feed.hpp>
#include <tracer/net/router.hpp>

namespace tr::net {
namespace {

using graph::backlog_t;
using graph::delivery_t;
using graph::entry_t;

constexpr std::int64_t kEndlessCredit = INT64_MAX;

std::size_t backlog_limit(const peer_t& peer, const terms_t& terms) noexcept {
  const limits_t& limits = peer.router.limits();
  if (terms.backlog == 0) return limits.backlog;
  // Only a member is trusted with more than this node would give.
  const std::size_t most = peer.is_member() ? limits.node_backlog : limits.backlog;
  return static_cast<std::size_t>(std::min<std::uint64_t>(terms.backlog, most));
}

graph::start_t start_of(const terms_t& terms) noexcept {
  if (!terms.current) return graph::start_t::live;
  return terms.credit == 0 ? graph::start_t::own_value : graph::start_t::subtree;
}

}  // namespace

feed_t::feed_t(peer_t& peer, graph::origin_ref_t path, bytes_t route, const terms_t& terms) noexcept
    : edge_t(on_sample, this, terms.exact ? kWatcher : 0),
      flow_t(peer, peer.router.backlogs(), backlog_limit(peer, terms),
             terms.latest ? backlog_t::mode_t::latest : backlog_t::mode_t::every,
             terms.credit != 0 ? terms.credit : kEndlessCredit),
      owner_(peer_ref_t::retain(&peer)),
      path_(std::move(path)),
      terms_(terms),
      delivery_(peer.source, wire::op_t::write, route, {}),
      route_(peer.source),
      record_(peer.source),
      note_(peer.source) {
  route_.raw(route);
  if (!delivery_.finish()) return;
  const std::size_t overhead = delivery_.overhead() + kNoteOverhead;
  max_content_ = peer.max_frame - std::min(peer.max_frame, overhead);
}

result_t<std::uint16_t> feed_t::open(peer_t& peer, bytes_t key, bytes_t route,
                                     const wire::tlv_t& subscriber) noexcept {
  const auto no_memory = std::unexpected(status_t::backpressure);
  router_t& router = peer.router;
  const terms_t terms = terms_t::read(subscriber);
  graph::origin_ref_t path = graph::origin_t::make(peer.source, key);
  if (!path) return no_memory;
  auto feed = mem::ref_t<feed_t>::adopt(
      mem::create<feed_t>(peer.source, peer, std::move(path), route, terms));
  if (!feed) return no_memory;
  feed->record_.tlv(subscriber.header.stripped(), subscriber.body());
  if (!feed->record_.ok() || !feed->route_.ok() || !feed->delivery_.ok()) return no_memory;

  const bool stood_in_for = peer.stand_in && !terms.exact;
  if (stood_in_for) feed->gate_ = gate_t::shut;
  {
    const mem::guard_scope_t lock(router.guard);
    if (!router.enlist(*feed, peer)) return no_memory;
    const auto start = stood_in_for ? graph::start_t::live : start_of(terms);
    if (failed(router.graph().attach(key, *feed, start))) {
      router.delist(*feed);
      return no_memory;
    }
    const mem::guard_scope_t peer_lock(peer.guard);
    peer.feeds.push_back(*feed);
  }
  ++peer.feed_count;
  if (feed->latch) feed->latch->run();
  return feed.leak()->slot;
}

void feed_t::cancel(bool link_broke) noexcept {
  router_t& router = peer_.router;
  close();
  --peer_.feed_count;
  const mem::guard_scope_t lock(router.guard);
  router.graph().detach(*this);
  const mem::guard_scope_t peer_lock(peer_.guard);
  // A member's link breaks when the member dies, and nothing is owed to the dead.
  if (link_broke && !peer_.is_member() && (!backlog_.empty() || confirmed_ < wanted_)) {
    router.note_failure({status_t::link_down, peer_.mount, 0});
  }
  router.delist(*this);
  peer_.feeds.remove(*this);
  end();
  router.announce();
}

void feed_t::destroy() noexcept { mem::destroy(peer_.source, this); }

void feed_t::on_sample(void* ctx, const graph::sample_t* sample) noexcept {
  static_cast<feed_t*>(ctx)->offer(delivery_t::of(sample));
}

inline void feed_t::offer(delivery_t& delivery) noexcept {
  if (delivery.has(delivery_t::kFromNetwork) && peer_.is_member()) return;
  const graph::origin_t* origin = delivery.path();
  const mem::guard_scope_t lock(peer_.guard);
  if (gate_ != gate_t::open) {
    if (gate_ == gate_t::shut || graph::is_before(delivery.epoch, first_epoch_)) return;
  }
  if (origin && backlog_.empty() && can_send() && fits_frame(*delivery.value, *origin) &&
      !terms_.latest) [[likely]] {
    emit(entry_t::of(delivery, *origin));
  } else if (!ended_) {
    offer_slowly(delivery);
  }
}

void feed_t::offer_slowly(delivery_t& delivery) noexcept {
  const graph::origin_t* origin = delivery.path();
  if (!origin || !fits_frame(*delivery.value, *origin)) {
    backlog_.lose(1 + delivery.lost);
    delivery.lagged = true;
  } else if (delivery.has(delivery_t::kSnapshot) && backlog_.empty()) {
    // Ahead of the acknowledgement, and so of any credit.
    peer_.reply_debt += charge_of(delivery.size);
    emit(entry_t::of(delivery, *origin));
  } else {
    backlog_.offer(delivery);
    resume();
  }
  seek_confirmation();
}

void feed_t::emit(const entry_t& entry) noexcept {
  bytes_t note;
  const std::uint64_t lost = entry.lost + backlog_.take_unreported();
  if (!is_plain() && (entry.origin != last_origin_ || lost != 0)) {
    note = write_note(entry.origin, lost);
  }
  peer_.link->send(delivery_.frame(entry.value, note));
  credit_ -= charge_of(entry.value->payload().size());
  ++sent_;
}

bytes_t feed_t::write_note(const graph::origin_t* origin, std::uint64_t lost) noexcept {
  note_.clear();
  note_.nest(wire::type_t::settings, [&] {
    if (origin != last_origin_) {
      note_.name(key::kPath);
      note_.opaque(wire::type_t::path, origin->key().subspan(path_->key().size()));
    }
    if (lost != 0) note_.pair(key::kLost, lost);
  });
  last_origin_ = origin;
  if (note_.ok()) return note_.bytes();
  peer_.link->abort(kOutOfMemory);
  return {};
}

void feed_t::grant(std::uint32_t credit) noexcept {
  const mem::guard_scope_t lock(peer_.guard);
  if (is_plain()) return;
  credit_ = std::min<std::int64_t>(credit_ + credit, terms_.credit);
  resume();
}

void feed_t::take_over_from(graph::epoch_t epoch) noexcept {
  if (gate_ != gate_t::shut) return;
  gate_ = gate_t::from_epoch;
  first_epoch_ = epoch;
}

void feed_t::replay(const entry_t& entry) noexcept {
  if (gate_ != gate_t::from_epoch || !starts_with(entry.origin->key(), path_->key())) return;
  if (entry.has(delivery_t::kSnapshot) && !terms_.current) return;
  entry_t copy = entry;
  copy.traits |= delivery_t::kMustQueue;
  copy.value->retain();
  copy.origin->retain();
  backlog_.offer(copy);
  resume();
}

// One barrier at a time: for a flush, or to tell of a loss that no delivery will follow.
void feed_t::seek_confirmation() noexcept {
  if (barrier_out_ || ended_) return;
  const bool for_flush = confirmed_ < wanted_ && confirmed_ < sent_;
  const bool for_loss = backlog_.empty() && backlog_.has_unreported() && !is_plain();
  if (!for_flush && !for_loss) return;
  barrier_out_ = true;
  barrier_sent_ = sent_;
  if (is_plain()) {
    barrier_position_ = peer_.link->accepted();
  } else {
    send_barrier();
  }
}

void feed_t::send_barrier() noexcept {
  const std::uint64_t lost = backlog_.empty() ? backlog_.take_unreported() : 0;
  const seed_path_t reply_to = seed(seed_t::kind_t::request);
  fwd_builder_t barrier(peer_.source, wire::op_t::read, route_.bytes(), reply_to.bytes());
  wire::writer_t& note = barrier.children();
  note.nest(wire::type_t::settings, [&] {
    note.pair(key::kCount, std::uint64_t{backlog_.size()});
    if (lost != 0) note.pair(key::kLost, lost);
  });
  barrier.send(*peer_.link);
}

void feed_t::on_reply(const reply_t& /*reply*/) noexcept {
  const mem::guard_scope_t lock(peer_.guard);
  if (!std::exchange(barrier_out_, false)) return;
  confirmed_ = barrier_sent_;
  seek_confirmation();
  peer_.router.announce();
}

// A plain subscriber need not answer anything, so the link's own word has to do.
flow_t::progress_t feed_t::progress(std::uint64_t accepted) noexcept {
  while (is_plain() && !ended_ && barrier_out_ && peer_.link->arrived() >= barrier_position_) {
    barrier_out_ = false;
    confirmed_ = barrier_sent_;
    seek_confirmation();
  }
  const progress_t progress = flow_t::progress(accepted);
  return progress == progress_t::waiting && is_plain() ? progress_t::polling : progress;
}

}  // namespace tr::net
