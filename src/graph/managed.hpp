#pragma once

#include <tracer/graph/dispatch.hpp>

// The steps of a write, for the paths that take them one at a time. Each needs a section.
namespace tr::graph {

enum class arrival_t : std::uint8_t {
  write,
  assign,
  catch_up,  ///< a target's source has moved on; the ring gets that value in its own turn
};

/// Puts a value to the vertex's filter, then to its handler or its slot and ring. True if it is
/// now the stored value.
[[nodiscard]] result_t<bool> store(vertex_t& vertex, const value_t& value, bytes_t caller,
                                   arrival_t arrival = arrival_t::write) noexcept;

/// Tells those who await the vertex that `value` was written.
void wake_watchers(const vertex_t& vertex, const value_t& value, bool stored) noexcept;

/// Gives a delivery to the subscriptions on its vertex and on each ancestor.
void fan_out(delivery_t& delivery) noexcept;

/// Delivers what was assigned to the vertex's ring, oldest first. Returns how many more assigned
/// values left the ring undelivered and unreported.
std::uint64_t deliver_ring(const vertex_t& vertex, std::uint8_t traits, bool& lagged) noexcept;

/// Whether the ACLs let an edge with a subject hear `vertex`.
[[nodiscard]] bool may_hear(const edge_t& edge, const vertex_t& vertex) noexcept;

}  // namespace tr::graph
