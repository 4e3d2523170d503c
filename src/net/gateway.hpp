#pragma once

#include <tracer/net/feed.hpp>
#include <tracer/net/router.hpp>

// What a peer sees that is not in this node's own graph: mounts in listings and, through a gateway,
// the members' vertices. These run on the receiving thread, inside a section and with no guard.
namespace tr::net {

/// Answers a READ that has to draw on more than the graph. False leaves it to the terminus.
bool gather(peer_t& asker, const wire::fwd_t& request, const seed_t& seed, instant_t now) noexcept;

/// Has `feed` hear the members too, and sends `acknowledgement` once they have answered.
[[nodiscard]] status_t relay_members(feed_t& feed, bytes_t key, const terms_t& terms,
                                     const return_address_t& address, outcome_t acknowledgement,
                                     instant_t now) noexcept;

}  // namespace tr::net
