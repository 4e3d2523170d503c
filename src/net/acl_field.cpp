#include "terminus.hpp"

// The terminus's handling of `:acl` and `:identity`: who may do what, and who this is.
namespace tr::net {

using graph::right_t;

status_t terminus_t::on_acl(levels_t field, graph::vertex_t& vertex) noexcept {
  const bool is_whole = field.size() == 1 && is_scalar(field[0]);
  if (is_write()) {
    if (!is_whole) return status_t::no_such_field;
    if (!may(rights_t::admin) || !may_change(vertex, right_t::write_acl)) {
      return status_t::denied;
    }
    return graph_.set_acl(vertex, request_.argument);
  }
  if (!may(vertex, is_whole ? right_t::read_acl : right_t::read)) return status_t::denied;
  if (!is_whole) return status_t::no_such_field;
  wire::writer_t out(peer_.source, peer_.max_frame);
  return graph::write_acl(vertex, out) ? result_of(out) : status_t::not_found;
}

status_t terminus_t::on_identity(levels_t field) noexcept {
  graph::value_ref_t record = graph_.identity();
  if (!record || is_write() || field.size() != 1 || !is_scalar(field[0])) {
    return status_t::no_such_field;
  }
  return answer_with(std::move(record));
}

}  // namespace tr::net
