#pragma once

#include <tracer/graph/edge.hpp>
#include <tracer/mem/hook.hpp>
#include <tracer/wire/status.hpp>
#include <tracer/wire/writer.hpp>

namespace tr::graph {

struct graph_hooks_t {
  /// An edge came or went, or a backlog that had refused a value may have room. It may run with
  /// locks held, so it only wakes whoever waits.
  hook_t<> on_room;
};

/// Which stored values a new edge starts with.
enum class start_t : std::uint8_t { live, own_value, subtree };

/// The tree of vertices and their edges. Keys are checked by the caller. A vertex that has been
/// visible lives as long as the graph, so handles and publishers need no reference to it.
class graph_t {
 public:
  graph_t(mem::block_source_t& source, graph_hooks_t hooks) noexcept;
  /// Every edge has been detached, and no section can still reach a vertex.
  ~graph_t();
  graph_t(const graph_t&) = delete;
  graph_t& operator=(const graph_t&) = delete;

  [[nodiscard]] mem::block_source_t& source() const noexcept { return source_; }
  [[nodiscard]] const graph_hooks_t& hooks() const noexcept { return hooks_; }

  /// Registers the vertex at `key`, if need be. Null without memory.
  [[nodiscard]] vertex_t* open(bytes_t key) noexcept;

  struct found_t {
    vertex_t* vertex = nullptr;  ///< null unless it is visible
    bool registered = false;
    bool subscribed_locally = false;  ///< the application subscribes at or above the key
    std::size_t subscribers = 0;
  };
  [[nodiscard]] found_t find(bytes_t key) noexcept;
  /// As `find`, and also counts the edges that cover the key.
  [[nodiscard]] found_t survey(bytes_t key) noexcept;

  /// How many vertices opening `key` would add.
  [[nodiscard]] std::size_t count_missing(bytes_t key) noexcept;

  /// Puts `edge` on the vertex at `key`, which need not exist yet. If it starts with stored values,
  /// the caller must then call `edge.latch->run()`.
  [[nodiscard]] status_t attach(bytes_t key, edge_t& edge, start_t start = start_t::live) noexcept;

  /// Takes a closed edge off its vertex, if it is on one, and retires it. Call it inside a section.
  void detach(edge_t& edge) noexcept;

  /// The edge in a slot of the vertex at `key`, visible or not. Call it inside a section.
  [[nodiscard]] edge_t* edge_at(bytes_t key, std::size_t slot) noexcept;

  /// POINT{POINT{NAME}*}, in key order.
  void write_children(const vertex_t& vertex, wire::writer_t& out) noexcept;
  /// The subtree and its values. False, writing nothing, if the vertex has no visible child.
  bool write_branch(const vertex_t& vertex, wire::writer_t& out) noexcept;

 private:
  vertex_t* deepest(bytes_t& key) noexcept;
  vertex_t* reach(bytes_t key) noexcept;
  void prune(vertex_t* vertex) noexcept;
  void empty(vertex_t& vertex) noexcept;
  void destroy(vertex_t& vertex) noexcept;

  mem::block_source_t& source_;
  graph_hooks_t hooks_;
  mem::guard_t guard_;
  vertex_t root_{nullptr, {}};
};

}  // namespace tr::graph
