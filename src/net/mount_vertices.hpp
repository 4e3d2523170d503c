#pragma once

#include <tracer/net/router.hpp>

// A mount is a vertex to peers: its value is the link's state, and a bus's children are its peers.
// None of it is in the graph, so that subscriptions and snapshots above a mount never meet it.
// These run on the receiving thread, inside a section and with no guard.
namespace tr::net {

/// Answers a READ or AWAIT of `mount` itself. False leaves the request to the terminus.
bool serve_link_vertex(peer_t& asker, peer_t& mount, const wire::fwd_t& request,
                       instant_t now) noexcept;

/// Gives the link's state to `edge`, or, with none, to every edge on its mount.
void deliver_link_state(peer_t& mount, graph::edge_t* edge = nullptr) noexcept;

/// Whether the request reads `:children` or `:children[]`.
bool is_listing(const wire::fwd_t& request) noexcept;

/// Opens in `tree` the first segment below `key` of each mount there that `asker` may reach.
/// Returns how many mounts that was, or fails without memory.
result_t<std::size_t> add_mounts(const peer_t& asker, bytes_t key, graph::graph_t& tree) noexcept;

/// The TLV in `out`, as a result.
outcome_t outcome_of(const wire::writer_t& out, mem::block_source_t& source) noexcept;

}  // namespace tr::net
