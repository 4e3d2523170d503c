#pragma once

#include <tracer/graph/delivery.hpp>

namespace tr::graph {

class latch_t;

/// One subscription's place on a vertex. It hears that vertex and everything below it.
class edge_t : public retirable_t {
 public:
  using sample_fn = void (*)(void* ctx, const sample_t* sample);

  /// With no bit set, a delivery is just a call to `fn`.
  enum state_t : std::uint8_t {
    kClosed = 0x01,
    kTarget = 0x02,      ///< `ctx` is the vertex to store in
    kWatcher = 0x04,     ///< hears its own vertex only, and stores that are not delivered too
    kLatching = 0x08,    ///< its first, stored values may still race with live ones
    kFenced = 0x10,      ///< no barrier can be forced on publishers, so they need their own
    kChecked = 0x20,     ///< it has a subject, and there are ACLs
    kTakesParts = 0x40,  ///< a scattered value need not be gathered for it
  };

  /// Whether a value that occupies `bytes` would be queued. After a refusal, the graph's
  /// `on_room` hook runs when that may have changed.
  [[nodiscard]] virtual bool has_room(std::size_t /*bytes*/) noexcept { return true; }
  /// The mount of the peer that it delivers to, if any.
  [[nodiscard]] virtual const origin_t* peer_mount() const noexcept { return nullptr; }
  /// The SUBSCRIBER that made it, if it can be seen over the wire.
  [[nodiscard]] virtual bytes_t record() const noexcept { return {}; }
  [[nodiscard]] virtual bool is_subscriber() const noexcept { return !is(kWatcher); }
  /// Whose it is, to an ACL; empty for the application's own. It hears only what they may read.
  [[nodiscard]] virtual bytes_t subject() const noexcept { return {}; }
  /// Its vertex was retired. Runs on the retiring thread, inside a section and with no lock held.
  /// An edge that stays hears the path again once it is opened.
  virtual void on_retired() noexcept {}

  [[nodiscard]] bool is(state_t bit) const noexcept {
    return (state.load(std::memory_order_acquire) & bit) != 0;
  }
  [[nodiscard]] bool needs_bytes() const noexcept {
    return (state.load(std::memory_order_acquire) & (kTarget | kWatcher | kTakesParts | kClosed)) ==
           0;
  }
  /// Stops new calls. True for the one caller that closed it.
  bool close() noexcept { return (state.fetch_or(kClosed) & kClosed) == 0; }

  void retain() noexcept { refs_.add(); }
  void release() noexcept {
    if (refs_.drop()) destroy();
  }
  void reclaim() noexcept override { release(); }

  sample_fn fn;
  void* ctx;
  vertex_t* vertex = nullptr;
  latch_t* latch = nullptr;
  mem::atomic_t<std::uint8_t> state;
  std::uint16_t slot = 0;

 protected:
  edge_t(sample_fn fn, void* ctx, std::uint8_t bits = 0) noexcept
      : fn(fn), ctx(ctx), state(bits | (config_t::can_fence_all_threads() ? 0 : kFenced)) {}
  ~edge_t() = default;
  virtual void destroy() noexcept = 0;

 private:
  mem::ref_count_t<std::uint32_t> refs_;
};

/// A vertex's edges by slot number. Publishers read it inside a section while the graph's guard
/// fills and clears slots in place, so a change costs O(1) and only growth replaces the table.
/// A vertex whose only edge came first has no table.
class edge_table_t final : public retirable_t {
 public:
  static constexpr std::size_t kMaxSlots = 0x10000;  // what a field index can name

  edge_table_t(mem::block_source_t& source, std::uint32_t capacity) noexcept;

  /// What a vertex's `edges` word holds: at most one of these two.
  static edge_table_t* table_in(std::uintptr_t word) noexcept {
    return word % 2 == 0 ? reinterpret_cast<edge_table_t*>(word) : nullptr;
  }
  static edge_t* lone_edge_in(std::uintptr_t word) noexcept {
    return word % 2 != 0 ? reinterpret_cast<edge_t*>(word - 1) : nullptr;
  }

  [[nodiscard, gnu::always_inline]] std::span<mem::atomic_t<edge_t*>> slots() noexcept {
    return {reinterpret_cast<mem::atomic_t<edge_t*>*>(this + 1),
            used_.load(std::memory_order_acquire)};
  }

  /// Puts `edge` in the lowest free slot of `vertex`. False without memory or a slot.
  [[nodiscard]] static bool insert(mem::block_source_t& source, vertex_t& vertex,
                                   edge_t& edge) noexcept;
  static void erase(vertex_t& vertex, const edge_t& edge) noexcept;

  void reclaim() noexcept override;

 private:
  [[nodiscard]] std::size_t capacity() const noexcept { return std::size_t{last_slot_} + 1; }

  mem::block_source_t& source_;
  mem::atomic_t<std::uint32_t> used_{0};  ///< one past the highest filled slot
  std::uint16_t last_slot_;
  std::uint16_t lowest_free_ = 0;  ///< no slot below this is free
};

/// Visits the edges on `vertex` itself, in slot order. Needs a section, or the graph's guard.
template <class Visit>
TRACER_HOT inline void for_each_edge(const vertex_t& vertex, Visit visit) noexcept {
  const std::uintptr_t word = vertex.edges.load(std::memory_order_acquire);
  if (word == 0) return;
  if (word % 2 != 0) {
    visit(*edge_table_t::lone_edge_in(word));
    return;
  }
  for (const auto& slot : edge_table_t::table_in(word)->slots()) {
    if (edge_t* edge = slot.load(std::memory_order_acquire)) [[likely]] {
      visit(*edge);
    }
  }
}

}  // namespace tr::graph
