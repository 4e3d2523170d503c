#pragma once

#include <tracer/graph/origin.hpp>
#include <tracer/graph/slot.hpp>
#include <tracer/mem/index.hpp>
#include <tracer/wire/path.hpp>

namespace tr::graph {

class edge_table_t;

/// One node of the tree, followed in its block by its name. Publishers use `slot`, `edges` and
/// `parent` with no lock; the rest belongs to the graph's guard.
class vertex_t {
 public:
  enum class standing_t : std::uint8_t {
    placeholder,  ///< here only for a subscription; nobody can see it or publish to it
    ancestor,     ///< above a registered vertex
    registered,
  };

  vertex_t(vertex_t* parent, bytes_t name) noexcept
      : parent(parent), name_length(static_cast<std::uint8_t>(name.size())) {
    copy_bytes(reinterpret_cast<std::byte*>(this) + name_offset(), name);
  }

  /// The name starts in the padding after the last member.
  static constexpr std::size_t name_offset() noexcept {
    return offsetof(vertex_t, name_length) + 1;
  }
  static constexpr std::size_t extra_bytes(std::size_t name_size) noexcept {
    return std::max(sizeof(vertex_t), name_offset() + name_size) - sizeof(vertex_t);
  }

  [[nodiscard]] bytes_t name() const noexcept {
    return {reinterpret_cast<const std::byte*>(this) + name_offset(), name_length};
  }
  [[nodiscard]] bytes_t index_key() const noexcept { return name(); }
  [[nodiscard]] bool is_visible() const noexcept { return standing != standing_t::placeholder; }

  /// The whole path, made on first use; null without memory.
  [[nodiscard]] const origin_t* origin(mem::block_source_t& source) const noexcept {
    const origin_t* made = cached_origin.load(std::memory_order_acquire);
    return made ? made : make_origin(source);
  }

  /// Adds the whole path to `key`.
  void append_key(wire::key_t& key) const noexcept;

  slot_t slot;
  std::atomic<edge_table_t*> edges{nullptr};
  vertex_t* const parent;
  mem::index_t<vertex_t> children;
  mutable std::atomic<const origin_t*> cached_origin{nullptr};
  standing_t standing = standing_t::placeholder;
  const std::uint8_t name_length;

 private:
  const origin_t* make_origin(mem::block_source_t& source) const noexcept;
};

}  // namespace tr::graph
