#include <tracer/graph/store.hpp>

#include "terminus.hpp"

// The terminus's handling of `:children`.
namespace tr::net {

using graph::right_t;
using level_mode_t = wire::level_t::mode_t;

status_t terminus_t::on_children(levels_t field, const graph::vertex_t& vertex) noexcept {
  if (is_write()) {
    if (field.size() != 1 || field[0].mode != level_mode_t::append) {
      return status_t::no_such_field;
    }
    return may_change(vertex, right_t::create) ? create_child(vertex) : status_t::denied;
  }
  if (!may(vertex, right_t::read)) return status_t::denied;
  if (field.size() != 1 || field[0].mode == level_mode_t::indexed) {
    return status_t::no_such_field;
  }
  return result([&](wire::writer_t& out) { graph_.write_children(vertex, out); });
}

status_t terminus_t::create_child(const graph::vertex_t& parent) noexcept {
  if constexpr (!config_t::kHasVertexExtras) return status_t::no_such_field;
  const wire::tlv_t& spec = request_.argument;
  if (!spec.is(wire::type_t::spec)) return status_t::type_mismatch;
  const bytes_t type = wire::find_pair(spec, "type", wire::type_t::name).body();
  const bytes_t name = wire::find_pair(spec, "name", wire::type_t::name).body();
  wire::key_t key;
  parent.append_key(key);
  if (type.empty() || key.push(name) != wire::path_fault_t::none) {
    return status_t::invalid_path;
  }
  const bool is_stored_value = as_text(type) == "stored_value";
  if (!is_stored_value && !graph::makes_children(parent)) return status_t::no_such_field;
  if (const status_t status = check_creation(key.bytes()); failed(status)) return status;
  if (graph_.find(key.bytes()).registered) return status_t::in_use;
  if (is_stored_value) {
    const result_t<graph::vertex_t*> child = create(key.bytes());
    return child ? status_t::ok : child.error();
  }

  const graph::value_ref_t value = has_quota(1) ? copy_argument() : graph::value_ref_t();
  if (!value) return status_t::backpressure;
  const status_t status = graph::create_child(parent, as_text(name), *value, peer_.subject());
  if (!failed(status)) ++peer_.vertices_created;
  return status;
}

}  // namespace tr::net
