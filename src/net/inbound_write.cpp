#include <tracer/graph/dispatch.hpp>
#include <tracer/net/inbound_write.hpp>
#include <tracer/net/router.hpp>

namespace tr::net {

using graph::delivery_t;

inbound_write_t::inbound_write_t(peer_t& peer, const seed_t& seed) noexcept
    : peer_(peer), lost_(seed.lost) {
  if (!peer.is_member()) traits_ |= delivery_t::kFromNetwork;
  // A waiting writer stops at its window, so its values can be queued beyond any limit.
  if (seed.kind == seed_t::kind_t::waiting_write && peer.replies.stalled_charge() < kWriteWindow) {
    traits_ |= delivery_t::kMustQueue;
  }
}

bool inbound_write_t::is_awaited(peer_t& peer, bytes_t key) noexcept {
  return peer.router.graph().survey(key).subscribed_locally;
}

bool inbound_write_t::hold_reply(const return_address_t& address, const graph::vertex_t& vertex,
                                 std::size_t size) const noexcept {
  return (traits_ & delivery_t::kMustQueue) != 0 && graph::find_full_edge(vertex, 0) &&
         !failed(peer_.replies.send_on_room(address, vertex, charge_of(size)));
}

}  // namespace tr::net
