#include <tracer/wire/tlv.hpp>

namespace tr::wire {

tlv_t find_child(const tlv_t& parent, type_t type) noexcept {
  reader_t children(parent);
  while (const tlv_t child = children.next()) {
    if (child.is(type)) return child;
  }
  return {};
}

tlv_t find_pair(const tlv_t& parent, std::string_view key, type_t type,
                std::optional<std::size_t> width) noexcept {
  reader_t children(parent);
  return find_pair(children, key, type, width);
}

tlv_t find_pair(reader_t& children, std::string_view key, type_t type,
                std::optional<std::size_t> width) noexcept {
  tlv_t found;
  for (tlv_t name = children.next(); name.is(type_t::name); name = children.next()) {
    const tlv_t value = children.next();
    if (as_text(name.body()) == key && value.is(type) && (!width || value.header.length == width)) {
      found = value;
    }
  }
  return found;
}

bool read_value(const tlv_t& parent, std::string_view key, mut_bytes_t out) noexcept {
  const tlv_t value = find_pair(parent, key, type_t::value, out.size());
  copy_bytes(out.data(), value.body());
  return static_cast<bool>(value);
}

status_t read_error(const tlv_t& payload) noexcept {
  constexpr std::uint16_t kFirstOwnCode = 0x100;
  const tlv_t error = payload.is(type_t::error) ? payload : find_child(payload, type_t::error);
  const std::uint16_t code = reader_t(error).next().number<std::uint16_t>().value_or(0);
  const auto status = static_cast<status_t>(-code);
  // Only a node that asks things of others can pass an unknown code to its application.
  const bool is_known = !config_t::kRoutes || status_name(status);
  return code != 0 && code < kFirstOwnCode && is_known ? status : status_t::remote;
}

}  // namespace tr::wire
