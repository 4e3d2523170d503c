#include "extension.hpp"
#include "managed.hpp"

namespace tr::graph {
namespace {

// A vertex that keeps nothing does not keep a large block either.
constexpr std::size_t kMaxSpareBytes = std::size_t{256} << 10;

void put(vertex_t& vertex, const value_t& value) noexcept {
  value.retain(slot_t::kRefs);
  vertex.slot.exchange(&value).release();
}

result_t<bool> keep(vertex_t& vertex, extension_t& extension, const value_t& value,
                    arrival_t arrival) noexcept {
  const mem::guard_scope_t lock(extension.guard);
  if (extension.policy.retention == retention_t::none) return false;
  if (extension.ring.is_in_use() && arrival != arrival_t::catch_up) {
    if (extension.policy.ring_reliable && !extension.ring.has_room(value)) {
      return std::unexpected(status_t::backpressure);
    }
    extension.ring.push(value, arrival == arrival_t::write);
  }
  put(vertex, value);
  return true;
}

// Consumes the value.
void recycle(const vertex_t& vertex, const value_t* value) noexcept {
  extension_t* extension = vertex.extension();
  if (extension && value->is_reusable(extension->source) && value->footprint() <= kMaxSpareBytes) {
    value = extension->spare.exchange(const_cast<value_t*>(value));
  }
  if (value) value->release();
}

// Runs `use` on the vertex's ring, under its guard. False if it has none.
template <class Use>
bool with_ring(const vertex_t& vertex, Use use) noexcept {
  extension_t* extension = vertex.extension();
  if (!extension) return false;
  const mem::guard_scope_t lock(extension->guard);
  if (extension->ring.is_in_use()) use(extension->ring);
  return extension->ring.is_in_use();
}

// False if the edge must miss the value.
[[gnu::cold]] bool gather_for(const edge_t& edge, delivery_t& delivery) noexcept {
  delivery.size = delivery.value->header().length;
  if (!edge.needs_bytes()) return true;
  delivery.data = delivery.value->payload().data();
  delivery.lagged |= !delivery.data;
  return delivery.data != nullptr;
}

void fan_out_in(const section_t& section, delivery_t& delivery) noexcept {
  target_run_t targets;
  for (const vertex_t* at = delivery.vertex; at; at = at->parent) {
    for_each_edge(*at, [&](edge_t& edge) {
      if (!edge.is(edge_t::kWatcher) && (delivery.data || gather_for(edge, delivery))) {
        call_edge(section.running(), edge, delivery, targets);
      }
    });
  }
  if (const std::size_t unused = targets.finish()) delivery.value->release(unused);
}

}  // namespace

bool needs_bytes(const vertex_t& vertex) noexcept {
  const section_t section;
  bool needs = false;
  for (const vertex_t* at = &vertex; at; at = at->parent) {
    for_each_edge(*at, [&](const edge_t& edge) { needs |= edge.needs_bytes(); });
  }
  return needs;
}

result_t<bool> store(vertex_t& vertex, const value_t& value, bytes_t caller,
                     arrival_t arrival) noexcept {
  // Read first: retiring sets the flag before it takes the handlers away.
  const handlers_t* handlers = handlers_of(vertex);
  if (vertex.is(vertex_t::kRetired)) return std::unexpected(status_t::not_found);
  extension_t* extension = vertex.extension();
  if (!extension) {
    put(vertex, value);
    vertex.count_write();
    return true;
  }
  const bool handled = handlers && handlers->replace_storage();
  if (handlers) {
    operation_t write{.caller = caller, .value = &value};
    if (handled && !handlers->on_write.fn) write.status = status_t::not_found;
    if (!failed(write.status)) handlers->admit(write);
    if (!failed(write.status)) handlers->on_write(write);
    if (failed(write.status)) return std::unexpected(write.status);
  }
  const result_t<bool> kept = handled ? false : keep(vertex, *extension, value, arrival);
  if (kept) {
    extension->sequence.fetch_add(1);
    vertex.count_write();
  }
  return kept;
}

void wake_watchers(const vertex_t& vertex, const value_t& value, bool stored) noexcept {
  for_each_edge(vertex, [&](edge_t& edge) {
    if (!edge.is(edge_t::kWatcher)) return;
    const value_ref_t answer =
        stored ? value_ref_t() : read(vertex, edge.subject()).value_or(value_ref_t());
    auto delivery = delivery_t::in_place(answer ? *answer : value, vertex);
    delivery.stored = stored;
    deliver(edge, delivery);
  });
}

void fan_out(delivery_t& delivery) noexcept { fan_out_in(section_t(), delivery); }

std::uint64_t deliver_ring(const vertex_t& vertex, std::uint8_t traits, bool& lagged) noexcept {
  for (;;) {
    value_ref_t value;
    std::uint64_t missed = 0;
    with_ring(vertex, [&](ring_t& ring) { value = ring.next_to_deliver(missed); });
    if (!value) return missed;
    auto delivery = delivery_t::in_place(*value, vertex, traits);
    delivery.epoch = reclaimer_t::epoch();
    delivery.lost = missed;
    delivery.stored = vertex.slot.peek() == value.get();
    fan_out(delivery);
    lagged |= delivery.lagged;
  }
}

status_t publish_managed(vertex_t& vertex, delivery_t& delivery, bytes_t caller) noexcept {
  const section_t section;
  delivery.epoch = reclaimer_t::epoch();
  const bool was_pending = vertex.clear(vertex_t::kPending);
  if (was_pending) delivery.lost += deliver_ring(vertex, delivery.traits, delivery.lagged);
  const result_t<bool> kept = store(vertex, *delivery.value, caller);
  if (kept) {
    delivery.stored = *kept;
    wake_watchers(vertex, *delivery.value, *kept);
    fan_out_in(section, delivery);
  } else if (was_pending) {
    vertex.set(vertex_t::kPending);
  }
  if (kept == false) {
    recycle(vertex, delivery.value);
  } else {
    delivery.value->release();
  }
  return kept ? status_t::ok : kept.error();
}

value_t* allocate_for(const vertex_t& vertex, mem::block_source_t& source,
                      std::size_t size) noexcept {
  extension_t* extension = vertex.extension();
  if (extension && extension->spare.load(std::memory_order_relaxed)) {
    value_t* spare = extension->spare.exchange(nullptr);
    if (spare && spare->reuse(size)) return spare;
    if (spare) spare->release();
  }
  return value_t::allocate(source, size);
}

status_t assign(vertex_t& vertex, const value_t& value) noexcept {
  const section_t section;
  if (is_handler(vertex) || policy_of(vertex).retention == retention_t::none) {
    return status_t::no_such_field;
  }
  const result_t<bool> kept = store(vertex, value, {}, arrival_t::assign);
  if (!kept) return kept.error();
  vertex.set(vertex_t::kPending);
  wake_watchers(vertex, value, *kept);
  return status_t::ok;
}

void target_run_t::store_managed(vertex_t& target, delivery_t& delivery) noexcept {
  const section_t section;
  const result_t<bool> kept = graph::store(target, *delivery.value, {});
  if (kept == true) {
    settle(target, delivery);
  } else if (kept) {
    wake_watchers(target, *delivery.value, false);
  } else if (kept.error() == status_t::backpressure) {
    delivery.lagged = true;
    with_ring(target, [](ring_t& ring) { ++ring.lost; });
  }
}

bool is_handler(const vertex_t& vertex) noexcept {
  if (!vertex.is(vertex_t::kManaged)) return false;
  const section_t section;
  const handlers_t* handlers = handlers_of(vertex);
  return handlers && handlers->replace_storage();
}

result_t<value_ref_t> read(const vertex_t& vertex, bytes_t caller) noexcept {
  const section_t section;
  const handlers_t* handlers = handlers_of(vertex);
  operation_t read{.caller = caller};
  if (handlers && handlers->replace_storage()) {
    handlers->on_read(read);
  } else if (!vertex.is(vertex_t::kRetired)) {
    read.result = vertex.slot.load();
  }
  if (failed(read.status)) return std::unexpected(read.status);
  if (!read.result) return std::unexpected(status_t::not_found);
  return std::move(read.result);
}

bool makes_children(const vertex_t& vertex) noexcept {
  const section_t section;
  const handlers_t* handlers = handlers_of(vertex);
  return handlers && handlers->on_create.fn;
}

status_t create_child(const vertex_t& vertex, std::string_view name, const value_t& spec,
                      bytes_t caller) noexcept {
  const section_t section;
  const handlers_t* handlers = handlers_of(vertex);
  if (!handlers || !handlers->on_create.fn) return status_t::no_such_field;
  operation_t create{.caller = caller, .name = name, .value = &spec};
  handlers->on_create(create);
  return create.status;
}

std::size_t history(const vertex_t& vertex, std::span<const value_t*> out) noexcept {
  std::size_t count = 0;
  const bool has_ring = with_ring(vertex, [&](const ring_t& ring) {
    count = std::min(out.size(), ring.size());
    for (std::size_t index = 0; index < count; ++index) {
      out[index] = value_ref_t(ring.at(ring.size() - count + index)).leak();
    }
  });
  if (has_ring || out.empty()) return count;
  out[0] = vertex.slot.load().leak();
  return out[0] ? 1 : 0;
}

std::size_t take_history(const vertex_t& vertex, std::span<const value_t*> out) noexcept {
  std::size_t count = 0;
  with_ring(vertex, [&](ring_t& ring) {
    for (; count < out.size() && ring.size() != 0; ++count) out[count] = ring.pop().leak();
  });
  return count;
}

std::uint64_t history_lost(const vertex_t& vertex) noexcept {
  std::uint64_t lost = 0;
  with_ring(vertex, [&](const ring_t& ring) { lost = ring.lost; });
  return lost;
}

}  // namespace tr::graph
