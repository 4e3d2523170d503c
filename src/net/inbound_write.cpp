#include <tracer/graph/dispatch.hpp>
#include <tracer/net/feed.hpp>
#include <tracer/net/inbound_write.hpp>
#include <tracer/net/router.hpp>

namespace tr::net {

using graph::delivery_t;

inbound_write_t::inbound_write_t(peer_t& peer, const seed_t& seed) noexcept
    : peer_(peer), seed_(seed), lost_(peer.lossy ? peer.gap.value_or(seed.lost) : seed.lost) {
  // A forwarder brings several writers, each with a window of its own.
  constexpr std::size_t kMostOverdraft = std::size_t{8} * kWriteOverdraft;
  if (!peer.is_member() && !peer.router.is_gateway_for(peer)) traits_ |= delivery_t::kFromNetwork;
  // A waiting writer pauses when it is told to, so its values can be queued beyond any limit.
  if (kHoldsReplies &&
      (seed.kind == seed_t::kind_t::waiting_write || seed.kind == seed_t::kind_t::waiting_run) &&
      peer.overdraft < kMostOverdraft) {
    traits_ |= delivery_t::kMustQueue;
  }
}

bool inbound_write_t::is_awaited(peer_t& peer, bytes_t key) noexcept {
  router_t& router = peer.router;
  if (router.graph().survey(key).subscribed_locally) return true;
  if (!router.is_gateway_for(peer)) return false;
  const mem::guard_scope_t lock(router.guard);
  for (const peer_t& member : router.peers()) {
    for (const feed_t& feed : member.feeds) {
      if (member.is_member() && feed.covers(key)) return true;
    }
  }
  return false;
}

void inbound_write_t::check_room(const graph::vertex_t& vertex) noexcept {
  if constexpr (!kHoldsReplies) return;
  if ((traits_ & delivery_t::kMustQueue) == 0 || !graph::find_full_edge(vertex, 0)) return;
  peer_.overdraft += receipt_.charge;
  receipt_.flags |= receipt_t::kPause;
}

outcome_t inbound_write_t::conclude(const wire::fwd_t& request, status_t status) noexcept {
  const std::uint32_t published = receipt_.writes - receipt_.refused;
  peer_.totals.received.add(published);
  if (published != 0) peer_.totals.lost.add(lost_);
  const bool is_run = config_t::kRoutes && seed_.is_run();
  if (!kHoldsReplies || !seed_.is_acknowledged_write() || (failed(status) && !is_run))
    return {status};

  if (!is_run) {
    receipt_.writes = 0;
  } else if (receipt_.writes == 0) {
    count(request.argument.header.length, status);
    for (wire::reader_t more(request.rest); const wire::tlv_t value = more.next();) {
      count(value.header.length, status);
    }
  }
  if (peer_.is_wide()) receipt_.flags |= receipt_t::kTakesRuns;
  if (receipt_.flags == 0 && !is_run) return {};
  receipt_t::room_t room;
  const bytes_t payload = receipt_.write(room);
  return {.result = graph::value_ref_t::adopt(graph::value_t::copy(
              peer_.source, wire::header_t::of(wire::type_t::value, payload.size()), payload))};
}

void inbound_write_t::on_probe(peer_t& peer, const wire::fwd_t& probe) noexcept {
  const bool may_ask = kHoldsReplies && peer.rights >= rights_t::write &&
                       seed_t::parse(wire::last_segment(probe.src)).lost == 0 &&
                       wire::check_key(probe.dst) == wire::path_fault_t::none;
  graph::vertex_t* vertex = may_ask ? peer.router.graph().find(probe.dst).vertex : nullptr;
  if (vertex && graph::find_full_edge(*vertex, 0)) {
    peer.replies.send_on_room(return_address_t::of(probe), *vertex);
    return;
  }
  if (!peer.replies.is_stalled()) peer.overdraft = 0;
  peer.replies.send(return_address_t::of(probe), {});
}

}  // namespace tr::net
