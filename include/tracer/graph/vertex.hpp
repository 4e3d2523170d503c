#pragma once

#include <tracer/graph/origin.hpp>
#include <tracer/graph/slot.hpp>
#include <tracer/mem/atomic.hpp>
#include <tracer/mem/index.hpp>
#include <tracer/wire/path.hpp>

namespace tr::graph {

struct extension_t;

/// One node of the tree, followed in its block by its name. Publishers use `slot`, `edges`,
/// `parent`, the flags and the extension with no lock; the rest belongs to the graph's guard.
class vertex_t {
 public:
  enum class standing_t : std::uint8_t {
    placeholder,  ///< here only for a subscription; nobody can see it or publish to it
    retired,      ///< as a placeholder, but handles and publishers may still point to it
    ancestor,     ///< above a registered vertex
    registered,
  };

  /// With no bit set, a publish is just a store and a delivery.
  enum flag_t : std::uint8_t {
    kRetired = 0x1,
    kManaged = 0x2,  ///< its extension has a say in each write
    kPending = 0x4,  ///< assigned, and not yet propagated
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
  [[nodiscard]] bool is_visible() const noexcept { return standing >= standing_t::ancestor; }

  [[nodiscard]] bool is_plain() const noexcept {
    return !config_t::kHasVertexExtras || flags.load(std::memory_order_acquire) == 0;
  }
  [[nodiscard]] bool is(flag_t flag) const noexcept {
    return config_t::kHasVertexExtras && (flags.load() & flag) != 0;
  }
  void set(flag_t flag) noexcept { flags.fetch_or(flag); }
  /// True if it was set.
  bool clear(flag_t flag) noexcept {
    return is(flag) && (flags.fetch_and(static_cast<std::uint8_t>(~flag)) & flag) != 0;
  }

  /// Plain stores, on the line that the slot has just claimed, so racing writers may miss a count.
  void count_write() noexcept {
    if constexpr (config_t::kReports) writes.store(published() + 1, std::memory_order_relaxed);
  }
  [[nodiscard]] std::uint32_t published() const noexcept {
    return writes.load(std::memory_order_relaxed);
  }

  /// Keeps it in memory, retired or not, until `graph_t::let_go`. Needs the graph's guard.
  void hold() noexcept {
    if constexpr (config_t::kHasVertexExtras) holders += holders != kHeldForGood ? 1 : 0;
  }
  static constexpr std::uint8_t kHeldForGood = UINT8_MAX;

  /// Everything optional about it. Once made, it lasts as long as the vertex.
  [[nodiscard]] extension_t* extension() const noexcept {
    if constexpr (!config_t::kHasVertexExtras) return nullptr;
    const std::uintptr_t word = annex.load(std::memory_order_acquire);
    return word % 2 != 0 ? reinterpret_cast<extension_t*>(word - 1) : nullptr;
  }
  /// The extension, made if need be; null without memory. Needs the graph's guard.
  [[nodiscard]] extension_t* extend(mem::block_source_t& source) noexcept;
  /// Lets go of its value, path and extension, with no lock held unless it is a placeholder.
  void empty() noexcept;
  void destroy(mem::block_source_t& source) noexcept;

  /// The whole path, made on first use; null without memory.
  [[nodiscard]] const origin_t* origin(mem::block_source_t& source) const noexcept {
    const std::uintptr_t word = annex.load(std::memory_order_acquire);
    return word != 0 && word % 2 == 0 ? reinterpret_cast<const origin_t*>(word)
                                      : make_origin(source);
  }

  /// Adds the whole path to `key`.
  void append_key(wire::key_t& key) const noexcept;

  slot_t slot;
  mem::atomic_t<std::uintptr_t> edges{0};  ///< an `edge_table_t`, or a lone edge plus one
  vertex_t* const parent;
  mem::index_t<vertex_t> children;
  mutable mem::atomic_t<std::uintptr_t> annex{0};  ///< its path, or its extension plus one
  std::uint32_t visible_children = 0;
  std::atomic<std::uint32_t> writes{0};
  std::atomic<std::uint8_t> flags{0};
  std::uint8_t holders = 0;
  standing_t standing = standing_t::placeholder;
  const std::uint8_t name_length;

 private:
  const origin_t* make_origin(mem::block_source_t& source) const noexcept;
};

}  // namespace tr::graph
