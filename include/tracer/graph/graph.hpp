#pragma once

#include <tracer/graph/edge.hpp>
#include <tracer/graph/policy.hpp>
#include <tracer/graph/value_pool.hpp>
#include <tracer/wire/tlv.hpp>
#include <tracer/wire/writer.hpp>

namespace tr::graph {

struct graph_hooks_t {
  /// An edge came or went, or a backlog that had refused a value may have room. It may run with
  /// locks held, so it only wakes whoever waits.
  hook_t<> on_room;
  /// Gives nanoseconds since the Unix epoch, perhaps with locks held. Without it, an ACL entry
  /// that expires never allows and always denies.
  hook_t<std::uint64_t&> unix_time{};
};

/// Which stored values a new edge starts with.
enum class start_t : std::uint8_t { live, own_value, subtree };

/// The tree of vertices and their edges. Keys are checked by the caller. A pointer to a vertex is
/// good until it is retired, and after that for as long as it is held or the section lasts.
class graph_t {
 public:
  graph_t(mem::block_source_t& source, graph_hooks_t hooks) noexcept;
  /// Every edge has been detached, and no section can still reach a vertex.
  ~graph_t();
  graph_t(const graph_t&) = delete;
  graph_t& operator=(const graph_t&) = delete;

  [[nodiscard]] mem::block_source_t& source() const noexcept { return source_; }
  [[nodiscard]] const graph_hooks_t& hooks() const noexcept { return hooks_; }

  /// Where large values go, if anywhere special. It is set once, and released with the graph.
  [[nodiscard]] value_pool_t* pool() const noexcept {
    return config_t::kHasDomain ? pool_.load(std::memory_order_acquire) : nullptr;
  }
  void adopt_pool(value_pool_t& pool) noexcept { pool_.store(&pool, std::memory_order_release); }

  /// Registers the vertex at `key`, if need be. Null without memory.
  [[nodiscard]] vertex_t* open(bytes_t key) noexcept;
  /// As `open`, and holds it. If a policy is given it replaces the vertex's, or nothing changes.
  [[nodiscard]] vertex_t* open_held(bytes_t key, const vertex_policy_t* policy = nullptr) noexcept;
  /// Keeps a vertex in memory, retired or not, until `let_go`.
  void hold(vertex_t& vertex) noexcept;
  void let_go(vertex_t& vertex) noexcept;

  /// Removes the vertex at `key`, all below it, and whatever they had. Hold no lock.
  /// Fails: invalid_path for the root.
  [[nodiscard]] status_t retire(bytes_t key) noexcept;

  struct found_t {
    vertex_t* vertex = nullptr;  ///< null unless it is visible
    bool registered = false;
    bool subscribed_locally = false;  ///< the application subscribes at or above the key
    std::size_t subscribers = 0;
  };
  [[nodiscard]] found_t find(bytes_t key) noexcept;
  /// As `find`, and also counts the edges that cover the key.
  [[nodiscard]] found_t survey(bytes_t key) noexcept;

  /// How many are visible, the root apart.
  [[nodiscard]] std::size_t size() noexcept;
  /// How many vertices opening `key` would add.
  [[nodiscard]] std::size_t count_missing(bytes_t key) noexcept;

  /// Puts `edge` on the vertex at `key`, which need not exist yet. If it starts with stored values,
  /// the caller must then call `edge.latch->run()`.
  [[nodiscard]] status_t attach(bytes_t key, edge_t& edge, start_t start = start_t::live) noexcept;

  /// Takes a closed edge off its vertex, if it is on one, and retires it. Call it inside a section.
  void detach(edge_t& edge) noexcept;

  /// The edge in a slot of the vertex at `key`, visible or not. Call it inside a section.
  [[nodiscard]] edge_t* edge_at(bytes_t key, std::size_t slot) noexcept;

  /// One past its highest slot in use.
  [[nodiscard]] std::size_t slot_count(bytes_t key) noexcept;

  /// POINT{POINT{NAME}*}, in key order.
  void write_children(const vertex_t& vertex, wire::writer_t& out) noexcept;
  /// What `reader` may see of the subtree and its values. False, writing nothing, if the vertex has
  /// no visible child.
  bool write_branch(const vertex_t& vertex, wire::writer_t& out, bytes_t reader = {}) noexcept;

  /// Delivers the vertex's value, then the descendants' that their modes select; `folded`, as one
  /// POINT. It is lagged if a subscriber had no room.
  [[nodiscard]] status_t propagate(vertex_t& vertex, bool folded = false) noexcept;

  // ---- What an owner sets. On a retired vertex each is not_found. ----

  /// Replaces them. On failure their `release` does not run.
  [[nodiscard]] status_t set_handlers(vertex_t& vertex, const handlers_t& handlers) noexcept;
  /// Removes every vertex's handlers, for a node that is closing. Hold no lock.
  void drop_handlers() noexcept;
  /// A count of writes, which starts when it is first asked for and wraps.
  [[nodiscard]] result_t<std::uint32_t> sequence(vertex_t& vertex) noexcept;
  /// Declares an application field, or changes its declaration. `descriptor` is whole TLVs.
  [[nodiscard]] status_t declare_field(vertex_t& vertex, std::string_view name, access_t access,
                                       bytes_t descriptor) noexcept;
  /// Replaces the vertex's entries with those of an ACL TLV.
  [[nodiscard]] status_t set_acl(vertex_t& vertex, const wire::tlv_t& list) noexcept;
  /// The record that `:identity` gives, if there is one.
  [[nodiscard]] value_ref_t identity() noexcept;
  [[nodiscard]] status_t set_identity(std::span<const std::byte, 32> ed25519_key) noexcept;

  // ---- Access. An empty subject is the application, which may do anything. ----

  /// Whether any vertex has ever been given a list.
  [[nodiscard]] bool has_acls() const noexcept {
    return config_t::kHasVertexExtras && has_acls_.load();
  }
  /// For a key with no vertex yet, the entries that it would inherit decide.
  [[nodiscard]] bool allows(bytes_t subject, bytes_t key, right_t right) noexcept;
  /// Whether the nearest vertex above `key` lets `subject` create it.
  [[nodiscard]] bool allows_creating(bytes_t subject, bytes_t key) noexcept;
  [[nodiscard]] bool is_open_for_creation(bytes_t key) noexcept;

 private:
  friend class branch_write_t;

  template <class Change>
  status_t change(vertex_t& vertex, Change change) noexcept;
  vertex_t* add_child(vertex_t& parent, bytes_t name) noexcept;
  void enrol(vertex_t& vertex) noexcept;
  void strip(vertex_t& vertex) noexcept;
  void unhold(vertex_t& vertex) noexcept;
  void bury(vertex_t* vertex) noexcept;
  bool remove(vertex_t& vertex) noexcept;
  vertex_t* deepest(bytes_t& key) noexcept;
  vertex_t* reach(bytes_t key) noexcept;
  void prune(vertex_t* vertex) noexcept;

  mem::block_source_t& source_;
  graph_hooks_t hooks_;
  std::atomic<value_pool_t*> pool_{nullptr};
  mem::guard_t guard_;
  std::atomic<bool> has_acls_{false};
  std::size_t size_ = 0;
  bool has_handlers_ = false;
  value_ref_t identity_;
  vertex_t root_{nullptr, {}};
};

}  // namespace tr::graph
