#pragma once

#include <tracer/graph/acl.hpp>
#include <tracer/graph/graph.hpp>

#include "ring.hpp"

namespace tr::graph {

/// A part of a vertex that is read inside a section with no lock, and so is replaced whole.
template <class T>
class shared_part_t final : public retirable_t, public T {
 public:
  shared_part_t(mem::block_source_t& source, T part) noexcept
      : T(std::move(part)), source_(source) {}

  void reclaim() noexcept override {
    if constexpr (std::same_as<T, handlers_t>) this->release();
    mem::destroy(source_, this);
  }

  /// Needs a section.
  static void replace(std::atomic<shared_part_t*>& place, shared_part_t* part) noexcept {
    if (shared_part_t* old = place.exchange(part)) reclaimer_t::retire(*old);
  }

 private:
  mem::block_source_t& source_;
};

struct acl_t {
  value_ref_t bytes;  ///< which the entries' subjects are in
  mem::vector_t<acl_entry_t> entries;
  hook_t<std::uint64_t&> unix_time;
};

struct app_field_t {
  wire::writer_t name;
  wire::writer_t descriptor;
  access_t access;
  value_ref_t value;
};

/// What a vertex has only if it is asked to.
struct extension_t {
  explicit extension_t(mem::block_source_t& source) noexcept
      : source(source), ring(source), fields(source) {}
  ~extension_t();

  /// Back to the defaults. Needs a section.
  void reset() noexcept;

  mem::block_source_t& source;
  std::atomic<const origin_t*> origin{nullptr};
  std::atomic<shared_part_t<acl_t>*> acl{nullptr};
  std::atomic<shared_part_t<handlers_t>*> handlers{nullptr};
  std::atomic<value_t*> spare{nullptr};
  std::atomic<std::uint32_t> sequence{0};

  /// Covers the rest, and is taken after the graph's. Values are let go under it, inside a section.
  mem::guard_t guard;
  vertex_policy_t policy;
  ring_t ring;
  mem::vector_t<app_field_t> fields;
};

/// Good until the section ends.
inline const handlers_t* handlers_of(const vertex_t& vertex) noexcept {
  const extension_t* extension = vertex.extension();
  return extension ? extension->handlers.load() : nullptr;
}

/// False, changing nothing, without memory. Needs a section and the graph's guard.
[[nodiscard]] bool apply_policy(mem::block_source_t& source, vertex_t& vertex,
                                const vertex_policy_t& policy) noexcept;

/// Runs `change` on the extension of a vertex that is not retired, with the graph's guard held.
template <class Change>
status_t graph_t::change(vertex_t& vertex, Change change) noexcept {
  const section_t section;
  const mem::guard_scope_t lock(guard_);
  if (!vertex.is_visible()) return status_t::not_found;
  extension_t* extension = vertex.extend(source_);
  return extension ? change(*extension) : status_t::backpressure;
}

}  // namespace tr::graph
