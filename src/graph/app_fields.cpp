#include <tracer/graph/app_fields.hpp>

#include "extension.hpp"

namespace tr::graph {
namespace {

using wire::type_t;

app_field_t* find_field(const extension_t& extension, std::string_view name) noexcept {
  app_field_t* field = std::ranges::find(
      extension.fields, name, [](const app_field_t& each) { return as_text(each.name.bytes()); });
  return field != extension.fields.end() ? field : nullptr;
}

// Runs `use` on a field, under its guard, unless its access is `barred` and a peer is calling.
template <class Use>
status_t with_field(const vertex_t& vertex, std::string_view name, bytes_t caller, access_t barred,
                    Use use) noexcept {
  extension_t* extension = vertex.extension();
  if (!extension) return status_t::no_such_field;
  const mem::guard_scope_t lock(extension->guard);
  app_field_t* field = find_field(*extension, name);
  if (!field || (!caller.empty() && field->access == barred)) return status_t::no_such_field;
  use(*field);
  return status_t::ok;
}

template <class Write>
void write_each(const vertex_t& vertex, wire::writer_t& out, Write write) noexcept {
  out.nest(type_t::settings, [&] {
    extension_t* extension = vertex.extension();
    if (!extension) return;
    const mem::guard_scope_t lock(extension->guard);
    for (const app_field_t& field : extension->fields) write(field);
  });
}

}  // namespace

status_t graph_t::declare_field(vertex_t& vertex, std::string_view name, access_t access,
                                bytes_t descriptor) noexcept {
  app_field_t field{wire::writer_t(source_), wire::writer_t(source_), access, {}};
  field.name.raw(as_bytes(name));
  field.descriptor.raw(descriptor);
  if (!field.name.ok() || !field.descriptor.ok()) return status_t::backpressure;
  return change(vertex, [&](extension_t& extension) {
    const mem::guard_scope_t lock(extension.guard);
    app_field_t* old = find_field(extension, name);
    if (!old) {
      return extension.fields.push_back(std::move(field)) ? status_t::ok : status_t::backpressure;
    }
    if (access != access_t::write_only) field.value = old->value;
    *old = std::move(field);
    return status_t::ok;
  });
}

result_t<value_ref_t> read_app_field(const vertex_t& vertex, std::string_view name,
                                     bytes_t caller) noexcept {
  value_ref_t value;
  const status_t status = with_field(vertex, name, caller, access_t::write_only,
                                     [&](const app_field_t& field) { value = field.value; });
  if (!value) return std::unexpected(failed(status) ? status : status_t::not_found);
  return value;
}

status_t write_app_field(const vertex_t& vertex, std::string_view name, const value_t& value,
                         bytes_t caller) noexcept {
  const section_t section;
  const status_t status =
      with_field(vertex, name, caller, access_t::read_only, [&](app_field_t& field) {
        if (field.access != access_t::write_only) field.value = value_ref_t::retain(&value);
      });
  const handlers_t* handlers = handlers_of(vertex);
  if (failed(status) || caller.empty() || !handlers) return status;
  operation_t write{.caller = caller, .name = name, .value = &value};
  handlers->on_field_write(write);
  return status;
}

bool has_app_fields(const vertex_t& vertex) noexcept {
  extension_t* extension = vertex.extension();
  if (!extension) return false;
  const mem::guard_scope_t lock(extension->guard);
  return !extension->fields.empty();
}

void write_app_values(const vertex_t& vertex, wire::writer_t& out) noexcept {
  write_each(vertex, out, [&](const app_field_t& field) {
    if (!field.value) return;
    out.opaque(type_t::name, field.name.bytes());
    out.tlv(field.value->header(), field.value->payload());
  });
}

void write_app_schema(const vertex_t& vertex, wire::writer_t& out) noexcept {
  static constexpr std::array<std::string_view, 3> kAccessNames{"rw", "ro", "wo"};
  write_each(vertex, out, [&](const app_field_t& field) {
    out.opaque(type_t::name, field.name.bytes());
    out.nest(type_t::settings, [&] {
      out.name("access");
      out.opaque(type_t::value, as_bytes(kAccessNames[static_cast<std::size_t>(field.access)]));
      out.raw(field.descriptor.bytes());
    });
  });
}

}  // namespace tr::graph
