#include <tracer/net/labels.hpp>

namespace tr::net {
namespace {

using wire::header_t;

/// Sends `type`{label, [second]}, where `second` is a header and its body is `value`'s or `body`.
void send_labelled(link_t& link, wire::type_t type, labels_t::label_t label, header_t second,
                   const graph::value_t* value, bytes_t body) noexcept {
  constexpr header_t kLabel = header_t::of(wire::type_t::value, sizeof label);
  const bool has_second = second.type != wire::type_t{};
  const std::uint64_t length = kLabel.total_size() + (has_second ? second.total_size() : 0);
  std::array<std::byte, 3 * wire::kMaxHeaderBytes> lead{};
  std::byte* end = header_t::of(type, static_cast<std::size_t>(length), wire::opt::kStructured)
                       .write(lead.data());
  end = wire::store(kLabel.write(end), label);
  if (has_second) end = second.write(end);
  link.send({{lead.data(), end}, value, body});
}

}  // namespace

labels_t::label_t labels_t::issue(link_t& link, bytes_t route) noexcept {
  if (const binding_t* known = by_route_.find(route)) return known->label;
  if (issued_.size() == UINT16_MAX || !issued_.reserve_more(1)) return 0;
  binding_t* binding = make(static_cast<label_t>(issued_.size() + 1), route, 0);
  if (!binding || !by_route_.insert(issued_.source(), *binding)) {
    destroy(binding);
    return 0;
  }
  (void)issued_.push_back(binding);
  advertise_again(link, binding->label);
  return binding->label;
}

void labels_t::advertise_again(link_t& link, label_t label) noexcept {
  if (label == 0 || label > issued_.size()) return;
  const bytes_t route = issued_[label - 1]->route();
  send_labelled(link, kAdvertise, label, header_t::of(wire::type_t::path, route.size()), nullptr,
                route);
}

void labels_t::send_value(link_t& link, label_t label, const graph::value_t& value) noexcept {
  send_labelled(link, kCompact, label, value.header(), &value, {});
}

void labels_t::send_nack(link_t& link, label_t label) noexcept {
  send_labelled(link, kHandleNack, label, {}, nullptr, {});
}

void labels_t::bind(label_t label, bytes_t route, std::uint32_t connection) noexcept {
  while (bound_.size() <= label) {
    if (!bound_.push_back(nullptr)) return;
  }
  destroy(std::exchange(bound_[label], make(label, route, connection)));
}

void labels_t::clear() noexcept {
  by_route_.clear(issued_.source());
  for (auto* bindings : {&issued_, &bound_}) {
    for (const binding_t* binding : *bindings) destroy(binding);
    bindings->reset();
  }
}

labels_t::binding_t* labels_t::make(label_t label, bytes_t route,
                                    std::uint32_t connection) noexcept {
  auto* binding = mem::create_with<binding_t>(issued_.source(), route.size(),
                                              binding_t{label, connection, route.size()});
  if (binding) copy_bytes(reinterpret_cast<std::byte*>(binding + 1), route);
  return binding;
}

void labels_t::destroy(const binding_t* binding) noexcept {
  if (binding) mem::destroy(issued_.source(), binding, binding->size);
}

}  // namespace tr::net
