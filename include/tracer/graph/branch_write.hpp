#pragma once

#include <tracer/graph/graph.hpp>

namespace tr::graph {

/// Writes the VALUEs in a tree of POINTs to the vertices that it names. Hold no lock.
class branch_write_t {
 public:
  /// A vertex that the tree has a value at or below. A gate refuses it by setting `status`.
  struct step_t {
    bytes_t key;
    bool has_value;
    status_t status = status_t::ok;
  };

  /// What becomes of a vertex that the tree names and the graph lacks.
  enum class missing_t : std::uint8_t { create, refuse };

  /// Whether a value with this header is a branch when it is written to `vertex`, which may be
  /// yet to come.
  [[nodiscard]] static bool is_branch(wire::header_t header, const vertex_t* vertex) noexcept;

  /// `tree` is well formed at every depth, and outlives this.
  branch_write_t(graph_t& graph, const value_t& tree, bytes_t caller, std::uint8_t traits) noexcept
      : graph_(graph), tree_(tree), caller_(caller), traits_(traits), nodes_(graph.source()) {}

  /// Checks the tree against `key` and each step with `gate`, then creates what is missing. A
  /// failure changes nothing.
  [[nodiscard]] status_t prepare(bytes_t key, hook_t<step_t&> gate,
                                 missing_t missing = missing_t::create) noexcept;
  /// Stores each value. Returns the first refusal, if any; the other values are stored regardless.
  [[nodiscard]] status_t store() noexcept;
  /// Tells each subscription once. It is lagged if one had no room.
  [[nodiscard]] status_t notify(std::uint64_t lost = 0) noexcept;

 private:
  /// In the order that they are named in, so those below one follow it.
  struct node_t {
    bytes_t name;
    bytes_t body;
    wire::header_t header;
    std::size_t parent;
    std::size_t end = 0;  ///< one past the last node below it
    bool has_points = false;
    bool refused = false;
    bool stored = false;
    value_ref_t value{};
    vertex_t* vertex = nullptr;
  };
  class walk_t;

  template <class Visit>
  void children_first(std::size_t index, const Visit& visit) noexcept;
  status_t find_vertices(bytes_t key, missing_t missing) noexcept;
  [[nodiscard]] bool may_hear_whole(const edge_t& edge, std::size_t index) const noexcept;
  void notify_edge(edge_t& edge, std::size_t index, value_ref_t& slice) noexcept;
  void send(edge_t& edge, const value_t& value, const node_t& node, bool stored) noexcept;

  const section_t section_;
  graph_t& graph_;
  const value_t& tree_;
  bytes_t caller_;
  std::uint8_t traits_;
  mem::vector_t<node_t> nodes_;
  epoch_t epoch_ = reclaimer_t::epoch();
  std::uint64_t lost_ = 0;
  bool lagged_ = false;
};

}  // namespace tr::graph
