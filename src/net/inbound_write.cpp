#include <tracer/graph/dispatch.hpp>
#include <tracer/net/feed.hpp>
#include <tracer/net/inbound_write.hpp>
#include <tracer/net/router.hpp>

namespace tr::net {

using graph::delivery_t;

inbound_write_t::inbound_write_t(peer_t& peer, const seed_t& seed) noexcept
    : peer_(peer), lost_(peer.gap.value_or(seed.lost)) {
  // A forwarder brings several writers, each with a window of its own.
  constexpr std::size_t kMostOverdraft = std::size_t{8} * kWriteOverdraft;
  if (!peer.is_member() && !peer.router.is_gateway_for(peer)) traits_ |= delivery_t::kFromNetwork;
  // A waiting writer pauses when it is told to, so its values can be queued beyond any limit.
  if (kHoldsReplies && seed.kind == seed_t::kind_t::waiting_write &&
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

bool inbound_write_t::hold_reply(const return_address_t& address, const graph::vertex_t& vertex,
                                 std::size_t size) const noexcept {
  if constexpr (!kHoldsReplies) return false;
  if ((traits_ & delivery_t::kMustQueue) == 0 || !graph::find_full_edge(vertex, 0)) return false;
  peer_.overdraft += charge_of(size);
  const auto pause = wire::header_t::of(wire::type_t::settings, 0, wire::opt::kStructured);
  peer_.replies.send(
      address,
      {.result = graph::value_ref_t::adopt(graph::value_t::copy(peer_.source, pause, {}))});
  return true;
}

void inbound_write_t::on_probe(peer_t& peer, const wire::fwd_t& probe) noexcept {
  const bool may_ask = kHoldsReplies && peer.rights >= rights_t::write &&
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
