#include <tracer/graph/edge.hpp>

namespace tr::graph {
namespace {

using edge_slot_t = mem::atomic_t<edge_t*>;

}  // namespace

edge_table_t::edge_table_t(mem::block_source_t& source, std::uint32_t capacity) noexcept
    : source_(source), last_slot_(static_cast<std::uint16_t>(capacity - 1)) {
  for (std::size_t at = 0; at < capacity; ++at) new (slots().data() + at) edge_slot_t(nullptr);
}

bool edge_table_t::insert(mem::block_source_t& source, vertex_t& vertex, edge_t& edge) noexcept {
  const std::uintptr_t word = vertex.edges.load(std::memory_order_relaxed);
  if (word == 0) {
    edge.vertex = &vertex;
    edge.slot = 0;
    vertex.edges.store(reinterpret_cast<std::uintptr_t>(&edge) + 1);
    return true;
  }
  edge_table_t* table = table_in(word);
  edge_slot_t lone(lone_edge_in(word));
  const std::span<edge_slot_t> filled = table ? table->slots() : std::span(&lone, 1);
  std::size_t slot = table ? table->lowest_free_ : 0;
  while (slot < filled.size() && filled[slot].load(std::memory_order_relaxed)) ++slot;
  if (slot == kMaxSlots) return false;

  if (!table || slot == table->capacity()) {
    const auto capacity = static_cast<std::uint32_t>(slot * 2);
    auto* bigger =
        mem::create_with<edge_table_t>(source, capacity * sizeof(edge_slot_t), source, capacity);
    if (!bigger) return false;
    bigger->used_.store(static_cast<std::uint32_t>(slot), std::memory_order_relaxed);
    for (std::size_t at = 0; at < slot; ++at) {
      bigger->slots()[at].store(filled[at].load(std::memory_order_relaxed),
                                std::memory_order_relaxed);
    }
    vertex.edges.store(reinterpret_cast<std::uintptr_t>(bigger), std::memory_order_release);
    if (table) reclaimer_t::retire(*table);
    table = bigger;
  }

  edge.vertex = &vertex;
  edge.slot = table->lowest_free_ = static_cast<std::uint16_t>(slot);
  if (slot == filled.size()) table->used_.store(static_cast<std::uint32_t>(slot + 1));
  table->slots()[slot].store(&edge);
  return true;
}

void edge_table_t::erase(vertex_t& vertex, const edge_t& edge) noexcept {
  const std::uintptr_t word = vertex.edges.load(std::memory_order_relaxed);
  if (lone_edge_in(word)) {
    vertex.edges.store(0, std::memory_order_release);
    return;
  }
  edge_table_t& table = *table_in(word);
  const std::span<edge_slot_t> slots = table.slots();
  slots[edge.slot].store(nullptr, std::memory_order_release);
  table.lowest_free_ = std::min(table.lowest_free_, edge.slot);

  std::size_t used = slots.size();
  while (used != 0 && !slots[used - 1].load(std::memory_order_relaxed)) --used;
  table.used_.store(static_cast<std::uint32_t>(used), std::memory_order_release);
  if (used != 0) return;
  vertex.edges.store(0, std::memory_order_release);
  reclaimer_t::retire(table);
}

void edge_table_t::reclaim() noexcept {
  mem::destroy(source_, this, capacity() * sizeof(edge_slot_t));
}

}  // namespace tr::graph
