#include <tracer/net/flush.hpp>
#include <tracer/net/stand_in.hpp>

namespace tr::net {

using kind_t = flush_t::verdict_t::kind_t;

flow_t::progress_t flush_t::target_t::progress() const noexcept {
  return feed ? feed->progress(accepted) : peer->outbox->progress(accepted);
}

flush_t::verdict_t flush_t::poll() noexcept {
  verdict_t verdict;
  const graph::section_t section;  // sending a barrier may let a borrowed value go
  const mem::guard_scope_t lock(router_.guard);
  // A member that has just answered has new feeds, holding what its stand-in had.
  const std::size_t silent = find_silent(verdict);
  if (std::exchange(silent_, silent) != silent && !gather()) {
    verdict.kind = kind_t::failed;
    verdict.final = true;
    verdict.failure.status = status_t::backpressure;
    return verdict;
  }
  find_behind(verdict);
  if (config_t::kHasDomain && verdict.kind == kind_t::done && router_.unsettled()) {
    verdict.kind = kind_t::behind;
    verdict.final = false;
    verdict.who = router_.unsettled();
  }
  if (verdict.kind == kind_t::done) {
    verdict.failure = router_.take_failure();
    if (failed(verdict.failure.status)) verdict.kind = kind_t::failed;
  }
  return verdict;
}

std::size_t flush_t::find_silent(verdict_t& verdict) noexcept {
  std::size_t silent = 0;
  for (peer_t& peer : router_.peers()) {
    if (!peer.is_member()) continue;
    const mem::guard_scope_t lock(peer.guard);
    if (!peer.stand_in || !peer.stand_in->has_heard()) continue;
    ++silent;
    verdict.kind = kind_t::silent;
    verdict.who = peer.mount;
    if (peer.stand_in->is_patient()) verdict.final = false;
  }
  return silent;
}

void flush_t::find_behind(verdict_t& verdict) noexcept {
  while (!targets_.empty()) {
    const target_t& target = targets_.back();
    peer_t& peer = *target.peer;
    {
      const mem::guard_scope_t lock(peer.guard);
      const flow_t::progress_t progress = target.progress();
      if (progress != flow_t::progress_t::done) {
        verdict = {.kind = kind_t::behind,
                   .needs_polling = progress == flow_t::progress_t::polling,
                   .final = false,
                   .who = peer.mount,
                   .failure = {}};
        return;
      }
    }
    targets_.truncate(targets_.size() - 1);
  }
}

bool flush_t::gather() noexcept {
  for (peer_t& peer : router_.peers()) {
    const mem::guard_scope_t lock(peer.guard);
    if (config_t::kRoutes && !add(peer, nullptr)) return false;
    for (feed_t& feed : peer.feeds) {
      if (!add(peer, &feed)) return false;
    }
  }
  return true;
}

bool flush_t::add(peer_t& peer, feed_t* feed) noexcept {
  target_t target{peer_ref_t::retain(&peer), mem::ref_t<feed_t>::retain(feed),
                  feed ? feed->request_confirmation() : peer.outbox->request_confirmation()};
  return target.progress() == flow_t::progress_t::done || targets_.push_back(std::move(target));
}

}  // namespace tr::net
