#pragma once

#include <tracer/graph/delivery.hpp>
#include <tracer/graph/policy.hpp>

// Writing and reading a vertex as its policy and handlers say. Hold no lock: these run user code.
namespace tr::graph {

/// `publish`, for a vertex that is not plain, or a value that is scattered.
[[nodiscard]] status_t publish_managed(vertex_t& vertex, delivery_t& delivery,
                                       bytes_t caller) noexcept;

/// Whether an edge that covers `vertex` would need a scattered value gathered.
[[nodiscard]] bool needs_bytes(const vertex_t& vertex) noexcept;

/// Stores a value and wakes watchers, but leaves delivering it to a propagate.
/// Fails: no_such_field if the vertex keeps no value.
[[nodiscard]] status_t assign(vertex_t& vertex, const value_t& value) noexcept;

/// The vertex's own value, or its handler's answer to `caller`.
[[nodiscard]] result_t<value_ref_t> read(const vertex_t& vertex, bytes_t caller = {}) noexcept;

/// Fills `out` with the newest values that the vertex keeps, oldest first, and returns how many.
/// The caller releases them.
[[nodiscard]] std::size_t history(const vertex_t& vertex, std::span<const value_t*> out) noexcept;
/// The same for the oldest values in its ring, which leave it.
[[nodiscard]] std::size_t take_history(const vertex_t& vertex,
                                       std::span<const value_t*> out) noexcept;
/// How many values its ring has dropped for want of bytes, or refused from a subscription.
[[nodiscard]] std::uint64_t history_lost(const vertex_t& vertex) noexcept;

[[nodiscard]] vertex_policy_t policy_of(const vertex_t& vertex) noexcept;
[[nodiscard]] bool is_handler(const vertex_t& vertex) noexcept;

[[nodiscard]] bool makes_children(const vertex_t& vertex) noexcept;
/// Has the vertex's handlers make a child of the owner's type.
[[nodiscard]] status_t create_child(const vertex_t& vertex, std::string_view name,
                                    const value_t& spec, bytes_t caller) noexcept;

/// A VALUE of `size` bytes still to fill. A vertex that keeps nothing lends its last block again,
/// if no subscriber kept that either.
[[nodiscard]] value_t* allocate_for(const vertex_t& vertex, mem::block_source_t& source,
                                    std::size_t size) noexcept;

}  // namespace tr::graph
