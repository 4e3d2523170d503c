#include "extension.hpp"

#include <tracer/graph/store.hpp>

#include "order.hpp"

// Setting a vertex's policy and handlers.
namespace tr::graph {

using shared_handlers_t = shared_part_t<handlers_t>;

extension_t::~extension_t() {
  if (const origin_t* path = origin.load()) path->release();
  if (const value_t* value = spare.load()) value->release();
  if (auto* part = acl.load()) part->reclaim();
  if (auto* part = handlers.load()) part->reclaim();
}

void extension_t::reset() noexcept {
  shared_part_t<acl_t>::replace(acl, nullptr);
  shared_handlers_t::replace(handlers, nullptr);
  if (const value_t* value = spare.exchange(nullptr)) value->release();
  const mem::guard_scope_t lock(guard);
  policy = {};
  ring.clear();
  fields.reset();
}

bool apply_policy(mem::block_source_t& source, vertex_t& vertex,
                  const vertex_policy_t& policy) noexcept {
  if (!vertex.extension() && policy == vertex_policy_t{}) return true;
  extension_t* extension = vertex.extend(source);
  if (!extension) return false;
  const mem::guard_scope_t lock(extension->guard);
  ring_t& ring = extension->ring;
  if (policy.retention == retention_t::n) {
    const value_ref_t first =
        ring.is_in_use() || !vertex.is_visible() ? value_ref_t() : vertex.slot.load();
    if (!ring.resize(std::max<std::size_t>(policy.depth, 1), policy.ring_bytes)) return false;
    if (first) ring.push(*first, !vertex.is(vertex_t::kPending));
  } else {
    ring.clear();
  }
  extension->policy = policy;
  if (policy.retention != retention_t::last) vertex.set(vertex_t::kManaged);
  if (policy.retention == retention_t::none) vertex.slot.exchange(nullptr).release();
  return true;
}

vertex_policy_t policy_of(const vertex_t& vertex) noexcept {
  extension_t* extension = vertex.extension();
  if (!extension) return {};
  const mem::guard_scope_t lock(extension->guard);
  return extension->policy;
}

bool graph_t::is_open_for_creation(bytes_t key) noexcept {
  const mem::guard_scope_t lock(guard_);
  for (const vertex_t* at = deepest(key); at; at = at->parent) {
    if (policy_of(*at).open_for_creation) return true;
  }
  return false;
}

status_t graph_t::set_handlers(vertex_t& vertex, const handlers_t& handlers) noexcept {
  return change(vertex, [&](extension_t& extension) {
    auto* part = mem::create<shared_handlers_t>(source_, source_, handlers);
    if (!part) return status_t::backpressure;
    shared_handlers_t::replace(extension.handlers, part);
    has_handlers_ = true;
    vertex.set(vertex_t::kManaged);
    if (handlers.replace_storage()) {
      const mem::guard_scope_t lock(extension.guard);
      while (extension.ring.size() != 0) extension.ring.pop();
      vertex.slot.exchange(nullptr).release();
    }
    return status_t::ok;
  });
}

void graph_t::drop_handlers() noexcept {
  if constexpr (!config_t::kHasVertexExtras) return;
  const section_t section;
  const mem::guard_scope_t lock(guard_);
  if (!std::exchange(has_handlers_, false)) return;
  for_each_vertex(root_, [](const vertex_t& vertex) {
    if (handlers_of(vertex)) shared_handlers_t::replace(vertex.extension()->handlers, nullptr);
  });
}

// Counting costs a publish an atomic addition, so only vertices that are asked pay for it.
result_t<std::uint32_t> graph_t::sequence(vertex_t& vertex) noexcept {
  if (!vertex.is(vertex_t::kManaged)) {
    const status_t status = change(vertex, [&](const extension_t&) {
      vertex.set(vertex_t::kManaged);
      return status_t::ok;
    });
    if (failed(status)) return std::unexpected(status);
  }
  return vertex.extension()->sequence.load();
}

value_ref_t graph_t::identity() noexcept {
  const mem::guard_scope_t lock(guard_);
  return identity_;
}

status_t graph_t::set_identity(std::span<const std::byte, 32> ed25519_key) noexcept {
  constexpr std::uint8_t kEd25519 = 1;
  wire::writer_t pairs(source_);
  pairs.pair("kind", kEd25519);
  pairs.name("key");
  pairs.opaque(wire::type_t::value, ed25519_key);
  const auto header =
      wire::header_t::of(wire::type_t::settings, pairs.bytes().size(), wire::opt::kStructured);
  const value_t* record = pairs.ok() ? value_t::copy(source_, header, pairs.bytes()) : nullptr;
  if (!record) return status_t::backpressure;
  const mem::guard_scope_t lock(guard_);
  identity_ = value_ref_t::adopt(record);
  return status_t::ok;
}

}  // namespace tr::graph
