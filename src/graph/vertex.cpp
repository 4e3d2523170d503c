#include <tracer/graph/vertex.hpp>

#include "extension.hpp"

namespace tr::graph {

void vertex_t::append_key(wire::key_t& key) const noexcept {
  if (!parent) return;
  parent->append_key(key);
  (void)key.push(name());  // it was checked when the vertex was made
}

const origin_t* vertex_t::make_origin(mem::block_source_t& source) const noexcept {
  const extension_t* extended = extension();
  if (const origin_t* known = extended ? extended->origin.load() : nullptr) return known;
  wire::key_t key;
  append_key(key);
  origin_ref_t made = origin_t::make(source, key.bytes());
  if (!made) return nullptr;
  std::uintptr_t word = 0;
  if (annex.compare_exchange_strong(word, reinterpret_cast<std::uintptr_t>(made.get()))) {
    return made.leak();
  }
  if (!config_t::kHasVertexExtras || word % 2 == 0) return reinterpret_cast<const origin_t*>(word);
  const origin_t* first = nullptr;
  return extension()->origin.compare_exchange_strong(first, made.get()) ? made.leak() : first;
}

extension_t* vertex_t::extend(mem::block_source_t& source) noexcept {
  if (extension_t* extended = extension()) return extended;
  auto* made = mem::create<extension_t>(source, source);
  if (!made) return nullptr;
  std::uintptr_t word = annex.load();
  do {
    made->origin.store(reinterpret_cast<const origin_t*>(word));
  } while (!annex.compare_exchange_weak(word, reinterpret_cast<std::uintptr_t>(made) + 1));
  return made;
}

void vertex_t::empty() noexcept {
  slot.exchange(nullptr).release();
  if (const extension_t* extended = extension()) {
    mem::destroy(extended->source, extended);
  } else if (const std::uintptr_t word = annex.load()) {
    reinterpret_cast<const origin_t*>(word)->release();
  }
}

void vertex_t::destroy(mem::block_source_t& source) noexcept {
  empty();
  mem::destroy(source, this, extra_bytes(name_length));
}

}  // namespace tr::graph
