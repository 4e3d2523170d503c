#include <tracer/net/router.hpp>

// The target holds a tie for each `src`, which notes the `dst` and counts the AWAITs.
namespace tr::net {

bool relayed_awaits_t::add(peer_t& asker, peer_t& target, bytes_t route_back,
                           bytes_t dst) noexcept {
  const std::uint32_t most = asker.router.limits().max_per_peer;
  if (tie_t* same = target.awaits.by_key_.find(route_back)) {
    if (same->uses < most) ++same->uses;
    return true;
  }
  // It is only repeated in the reply, so it is not worth any amount of memory.
  if (dst.size() > wire::kMaxKeyBytes) dst = {};
  if (!target.awaits.tie(asker.awaits, asker, route_back, dst)) return false;
  if (asker.awaits.sponsored_count_ > most) untie(*asker.awaits.sponsored_.front());
  return true;
}

bool relayed_awaits_t::on_reply(bytes_t route_back) noexcept {
  tie_t* await = by_key_.find(route_back);
  if (!await) return false;
  if (--await->uses == 0) untie(*await);
  return true;
}

void relayed_awaits_t::end_all(peer_t& peer) noexcept {
  peer.awaits.untie_sponsored();
  while (tie_t* await = peer.awaits.held_.front()) {
    peer_t& asker = await->sponsor;
    const bytes_t src = await->index_key().subspan(asker.mount->key().size());
    for (std::uint32_t left = await->uses; left != 0; --left) {
      asker.replies.send({await->note(), src, {}}, {.status = status_t::link_down});
    }
    untie(*await);
  }
}

}  // namespace tr::net
