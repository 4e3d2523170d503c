#include <tracer/graph/dispatch.hpp>
#include <tracer/graph/latch.hpp>

namespace tr::graph {

bool latch_t::cover(vertex_t& vertex) noexcept {
  return entries_.push_back({.vertex = &vertex, .stored = {}});
}

bool latch_t::arm(edge_t& edge) noexcept {
  for (entry_t& entry : entries_) {
    if (!by_vertex_.insert(entries_.source(), entry)) return false;
  }
  edge_ = mem::ref_t<edge_t>::retain(&edge);
  edge.latch = this;
  edge.state.fetch_or(edge_t::kLatching);
  return true;
}

void latch_t::hold_vertices() noexcept {
  for (const entry_t& entry : entries_) entry.vertex->hold();
}

void latch_t::run() noexcept {
  const section_t section;
  const bool nested = std::exchange(reclaimer_t::self().in_snapshot, true);
  for (entry_t& entry : entries_) deliver_stored(entry);
  reclaimer_t::self().in_snapshot = nested;
  for (const entry_t& entry : entries_) graph_.let_go(*entry.vertex);
  reclaimer_t::retire(*this);
}

void latch_t::deliver_stored(entry_t& entry) noexcept {
  {
    const mem::guard_scope_t lock(guard_);
    if (entry.phase != phase_t::waiting) return;
    entry.stored = entry.vertex->slot.load();
    entry.phase = entry.stored ? phase_t::delivering : phase_t::live;
    if (!entry.stored) return;
  }
  delivery_t delivery(*entry.stored, *entry.vertex, delivery_t::kSnapshot);
  deliver(*edge_, delivery);
  deliver_handed_over(entry);
}

void latch_t::deliver_handed_over(entry_t& entry) noexcept {
  for (;;) {
    mem::vector_t<live_t> batch(entries_.source());
    {
      const mem::guard_scope_t lock(guard_);
      batch = std::move(handed_over_);
      if (batch.empty()) {
        entry.phase = phase_t::delivered;
        handed_over_charge_ = 0;
        return;
      }
    }
    for (const live_t& live : batch) {
      delivery_t delivery(*live.value, *entry.vertex, live.traits);
      delivery.lost = live.lost;
      delivery.epoch = live.epoch;
      replaying_.store(&delivery);
      deliver(*edge_, delivery);
      replaying_.store(nullptr);
    }
  }
}

// The charge is not refunded on delivery, or a fast publisher could keep `run` busy for good.
bool latch_t::hand_over(const delivery_t& delivery) noexcept {
  constexpr std::size_t kMostCharge = std::size_t{64} << 20;
  constexpr std::size_t kLeastCharge = kMostCharge / 4096;
  // An interrupt cannot wait for the code that it interrupted.
  const bool may_wait = !mem::guard_t::kExcludesInterrupts;
  if ((may_wait && edge_->peer_mount()) || handed_over_charge_ >= kMostCharge) return false;
  if (!handed_over_.push_back(
          {value_ref_t::retain(delivery.value), delivery.lost, delivery.epoch, delivery.traits})) {
    return false;
  }
  handed_over_charge_ += std::max(delivery.value->footprint(), kLeastCharge);
  return true;
}

bool latch_t::decide(const delivery_t& delivery) noexcept {
  if (delivery.has(delivery_t::kSnapshot) || !delivery.stored || &delivery == replaying_.load())
    return true;
  entry_t* entry = by_vertex_.find(mem::key_bytes(delivery.vertex));
  if (!entry) return true;
  for (;; config_t::pause()) {
    const mem::guard_scope_t lock(guard_);
    if (entry->phase == phase_t::waiting) entry->phase = phase_t::live;
    if (entry->phase == phase_t::live) return true;
    if (delivery.value == entry->stored.get()) return std::exchange(entry->skipped_twin, true);
    if (entry->vertex->slot.peek() == entry->stored.get()) return false;  // older than it
    if (entry->phase == phase_t::delivered) return true;
    // A newer value follows the stored one. Failing that, it waits unless that could close a cycle.
    if (hand_over(delivery)) return false;
    if (reclaimer_t::self().in_snapshot) return true;
  }
}

void latch_t::reclaim() noexcept {
  if (!edge_->is(edge_t::kLatching)) {
    mem::destroy(entries_.source(), this);
    return;
  }
  // Publishers that began meanwhile may be looking at it, so it takes a second grace period.
  const section_t section;
  edge_->state.fetch_and(static_cast<std::uint8_t>(~edge_t::kLatching));
  reclaimer_t::retire(*this);
}

}  // namespace tr::graph
