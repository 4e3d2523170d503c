#pragma once

#include <tracer/graph/graph.hpp>
#include <tracer/mem/vector.hpp>

namespace tr::graph {

/// Starts an edge with the stored values, none missed, repeated or out of order, while publishers
/// carry on. For each vertex, either a live value gets there first and stands in for the stored
/// one, or the stored one does, and a publisher still holding that same value skips the edge.
/// It lasts until every publish that overlapped it has ended.
class latch_t final : public retirable_t {
 public:
  explicit latch_t(graph_t& graph) noexcept
      : graph_(graph), entries_(graph.source()), handed_over_(graph.source()) {}
  ~latch_t() { by_vertex_.clear(entries_.source()); }

  /// Before the edge is attached, with the graph's guard held. False without memory.
  [[nodiscard]] bool cover(vertex_t& vertex) noexcept;
  [[nodiscard]] bool arm(edge_t& edge) noexcept;
  /// Once the edge is attached, under the same guard: keeps the vertices until `run` is done.
  void hold_vertices() noexcept;

  /// Delivers the stored values, then disposes of itself. Hold no lock.
  void run() noexcept;

  [[nodiscard]] bool admits(const delivery_t& delivery) noexcept {
    return admits_(*this, delivery);
  }

 private:
  enum class phase_t : std::uint8_t { waiting, live, delivering, delivered };

  struct entry_t {
    vertex_t* vertex = nullptr;
    value_ref_t stored;
    phase_t phase = phase_t::waiting;
    bool skipped_twin = false;

    [[nodiscard]] bytes_t index_key() const noexcept { return mem::key_bytes(vertex); }
  };

  /// A live value that came while the application's callback had the stored one.
  struct live_t {
    value_ref_t value;
    std::uint64_t lost;
    epoch_t epoch;
    std::uint8_t traits;
  };

  [[nodiscard]] bool decide(const delivery_t& delivery) noexcept;
  void deliver_stored(entry_t& entry) noexcept;
  void deliver_handed_over(entry_t& entry) noexcept;
  [[nodiscard]] bool hand_over(const delivery_t& delivery) noexcept;
  void reclaim() noexcept override;

  // Through a pointer, so that a program that makes no latch links none of this.
  bool (*admits_)(latch_t&, const delivery_t&) = [](latch_t& latch, const delivery_t& delivery) {
    return latch.decide(delivery);
  };
  graph_t& graph_;
  mem::guard_t guard_;
  mem::vector_t<entry_t> entries_;
  mem::index_t<entry_t> by_vertex_;
  mem::ref_t<edge_t> edge_;
  // For the one entry that is delivering.
  mem::vector_t<live_t> handed_over_;
  std::size_t handed_over_charge_ = 0;
  std::atomic<const delivery_t*> replaying_{nullptr};
};

}  // namespace tr::graph
