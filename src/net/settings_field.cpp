#include <tracer/graph/app_fields.hpp>

#include "terminus.hpp"

// The terminus's handling of `:schema` and `:settings`, which both show the application's fields.
namespace tr::net {
namespace {

using graph::right_t;
using wire::type_t;

constexpr std::string_view kApp = "app";

}  // namespace

status_t terminus_t::on_schema(levels_t field, const graph::vertex_t& vertex) noexcept {
  if (is_write()) return status_t::no_such_field;
  if (!may(vertex, right_t::read)) return status_t::denied;
  if (field.size() != 1 || !is_scalar(field[0])) return status_t::no_such_field;
  return result([&](wire::writer_t& out) {
    out.nest(type_t::point, [&] {
      out.opaque(type_t::name, vertex.name());
      out.nest(type_t::settings, [] {});
      if (!graph::has_app_fields(vertex)) return;
      out.name(kApp);
      graph::write_app_schema(vertex, out);
    });
  });
}

status_t terminus_t::on_settings(levels_t field, const graph::vertex_t& vertex) noexcept {
  const bool has_index = !std::ranges::all_of(field, is_scalar);
  if ((field.size() > 1 && field[1].name != kApp) ||
      (is_write() && (has_index || field.size() < 3))) {
    return status_t::no_such_field;
  }
  if (!(is_write() ? may_change(vertex, right_t::write) : may(vertex, right_t::read))) {
    return status_t::denied;
  }
  if (has_index) return status_t::no_such_field;
  if (field.size() > 2) return on_app_field(field.subspan(2), vertex);

  const bool has_fields = graph::has_app_fields(vertex);
  if (field.size() == 2) {
    if (!has_fields) return status_t::no_such_field;
    return result([&](wire::writer_t& out) { graph::write_app_values(vertex, out); });
  }
  return result([&](wire::writer_t& out) {
    out.nest(type_t::settings, [&] {
      if (!has_fields) return;
      out.name(kApp);
      graph::write_app_values(vertex, out);
    });
  });
}

status_t terminus_t::on_app_field(levels_t name, const graph::vertex_t& vertex) noexcept {
  wire::writer_t joined(peer_.source);
  for (const wire::level_t& level : name) {
    if (&level != name.data()) joined.raw(as_bytes("."));
    joined.raw(as_bytes(level.name));
  }
  if (!joined.ok()) return status_t::backpressure;
  const std::string_view flat = as_text(joined.bytes());
  if (!is_write()) return answer_with(graph::read_app_field(vertex, flat, peer_.subject()));
  const graph::value_ref_t value = copy_argument();
  if (!value) return status_t::backpressure;
  return graph::write_app_field(vertex, flat, *value, peer_.subject());
}

}  // namespace tr::net
