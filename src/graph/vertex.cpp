#include <tracer/graph/vertex.hpp>

namespace tr::graph {

void vertex_t::append_key(wire::key_t& key) const noexcept {
  if (!parent) return;
  parent->append_key(key);
  (void)key.push(name());  // it was checked when the vertex was made
}

const origin_t* vertex_t::make_origin(mem::block_source_t& source) const noexcept {
  wire::key_t key;
  append_key(key);
  origin_ref_t made = origin_t::make(source, key.bytes());
  const origin_t* first = nullptr;
  if (made && cached_origin.compare_exchange_strong(first, made.get())) return made.leak();
  return first;
}

}  // namespace tr::graph
