#pragma once

#include <tracer/graph/policy.hpp>
#include <tracer/graph/vertex.hpp>
#include <tracer/wire/writer.hpp>

// The fields that an owner declares on a vertex, under `:settings.app`. An empty caller is the
// owner, whom a field's access does not bind.
namespace tr::graph {

inline constexpr std::size_t kMaxFieldNameBytes = 255;

/// Fails: no_such_field if it is undeclared or barred to `caller`; not_found if it has no value.
[[nodiscard]] result_t<value_ref_t> read_app_field(const vertex_t& vertex, std::string_view name,
                                                   bytes_t caller) noexcept;

/// Stores the value and, if a peer wrote it, tells the vertex's handlers. Hold no lock.
[[nodiscard]] status_t write_app_field(const vertex_t& vertex, std::string_view name,
                                       const value_t& value, bytes_t caller) noexcept;

[[nodiscard]] bool has_app_fields(const vertex_t& vertex) noexcept;
/// SETTINGS{(NAME, its TLV)*} for the fields that have a value.
void write_app_values(const vertex_t& vertex, wire::writer_t& out) noexcept;
/// SETTINGS{(NAME, SETTINGS{access, descriptor})*}.
void write_app_schema(const vertex_t& vertex, wire::writer_t& out) noexcept;

}  // namespace tr::graph
