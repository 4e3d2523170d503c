#include <tracer/graph/latch.hpp>
#include <tracer/net/feed.hpp>
#include <tracer/net/router.hpp>
#include <tracer/net/stand_in.hpp>

namespace tr::net {

using graph::delivery_t;

stand_in_t::stand_in_t(peer_t& peer) noexcept
    : edge_t(on_sample, this),
      peer_(peer_ref_t::retain(&peer)),
      backlog_(peer.router.backlogs(), peer.router.limits().backlog,
               graph::backlog_t::mode_t::every) {}

status_t stand_in_t::open(peer_t& peer) noexcept {
  auto stand_in = mem::ref_t<stand_in_t>::adopt(mem::create<stand_in_t>(peer.source, peer));
  if (!stand_in) return status_t::backpressure;
  const status_t status = peer.router.graph().attach({}, *stand_in, graph::start_t::subtree);
  if (failed(status)) return status;
  stand_in->latch->run();
  const mem::guard_scope_t lock(peer.guard);
  peer.stand_in = stand_in.leak();
  return status_t::ok;
}

void stand_in_t::dismiss(peer_t& peer) noexcept {
  if constexpr (!config_t::kHasDomain) return;
  const mem::guard_scope_t lock(peer.guard);
  stand_in_t* stand_in = std::exchange(peer.stand_in, nullptr);
  if (!stand_in) return;
  stand_in->last_epoch_ = graph::reclaimer_t::advance();
  for (feed_t& feed : peer.feeds) feed.take_over_from(stand_in->last_epoch_);
  stand_in->replay_backlog();
  // It stays on the graph until the publishes that rely on it have ended.
  peer.router.retain();
  graph::reclaimer_t::retire(*stand_in);
  peer.router.announce();
}

void stand_in_t::lose_patience(peer_t& peer) noexcept {
  const mem::guard_scope_t lock(peer.guard);
  if (peer.stand_in) peer.stand_in->patient_ = false;
  peer.router.announce();
}

bool stand_in_t::has_room(std::size_t bytes) noexcept {
  if (backlog_.fits(bytes)) return true;
  const mem::guard_scope_t lock(peer_->guard);
  return !patient_ || backlog_.ask_room(bytes);
}

void stand_in_t::on_sample(void* ctx, const graph::sample_t* sample) noexcept {
  auto& self = *static_cast<stand_in_t*>(ctx);
  delivery_t& delivery = delivery_t::of(sample);
  if (delivery.has(delivery_t::kFromNetwork)) return;
  const mem::guard_scope_t lock(self.peer_->guard);
  const bool dismissed = self.last_epoch_ != 0;
  if (dismissed && !graph::is_before(delivery.epoch, self.last_epoch_)) return;
  self.heard_ |= !delivery.has(delivery_t::kSnapshot);

  // A member that may want nothing at all does not get to grow without bound.
  const std::uint8_t traits = delivery.traits;
  if (!self.patient_) delivery.traits &= ~delivery_t::kMustQueue;
  if (!delivery.has(delivery_t::kSnapshot) && delivery.is_stale()) delivery.traits |= kWasStale;
  self.backlog_.offer(delivery);
  delivery.traits = traits;
  if (dismissed) self.replay_backlog();
}

void stand_in_t::replay_backlog() noexcept {
  while (!backlog_.empty()) {
    const graph::entry_t entry = backlog_.pop();
    for (feed_t& feed : peer_->feeds) feed.replay(entry);
    entry.release();
  }
  backlog_.settle();
}

void stand_in_t::reclaim() noexcept {
  if (!close()) {
    release();
    return;
  }
  const graph::section_t section;
  router_t& router = peer_->router;
  router.graph().detach(*this);
  router.release();
}

void stand_in_t::destroy() noexcept { mem::destroy(peer_->source, this); }

}  // namespace tr::net
