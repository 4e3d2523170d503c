#pragma once

#include <tracer/graph/value.hpp>
#include <tracer/mem/hook.hpp>
#include <tracer/wire/status.hpp>

// What an owner can say about a vertex.
namespace tr::graph {

enum class retention_t : std::uint8_t {
  last,
  none,  ///< values are delivered and not stored
  n,     ///< the last value, and a ring of the last `depth`
};

/// When an ancestor's propagate includes the vertex.
enum class delivery_mode_t : std::uint8_t { if_newer, unconditional, explicit_only };

struct vertex_policy_t {
  static constexpr std::uint32_t kMaxDepth = std::uint32_t{1} << 24;

  retention_t retention = retention_t::last;
  delivery_mode_t delivery_mode = delivery_mode_t::if_newer;
  /// Out of bytes, the ring refuses the write rather than drop its oldest entry.
  bool ring_reliable = false;
  /// Peers that may write may also create vertices below this one.
  bool open_for_creation = false;
  std::uint32_t depth = 1;
  std::size_t ring_bytes = SIZE_MAX;
  /// A value this large keeps the block that it was received in.
  std::size_t share_threshold_bytes = config_t::kShareThresholdBytes;

  bool operator==(const vertex_policy_t&) const = default;
};

/// What a handler is asked, and its answer.
struct operation_t {
  bytes_t caller{};  ///< a peer's subject; empty for the application
  std::string_view name{};
  const value_t* value = nullptr;
  status_t status = status_t::ok;
  value_ref_t result{};
};

/// The owner's code on a vertex. Each runs with no lock held, perhaps on several threads at once.
struct handlers_t {
  using handler_t = hook_t<operation_t&>;

  /// With `on_read` or `on_write` the vertex stores nothing, and lacks the operation left out.
  [[nodiscard]] bool replace_storage() const noexcept { return on_read.fn || on_write.fn; }

  handler_t admit{};  ///< sees each `value` first, and may refuse it
  handler_t on_write{};
  handler_t on_read{};
  handler_t on_field_write{};  ///< a peer has written `value` to the field `name`
  handler_t on_create{};       ///< the SPEC in `value` asks for a child `name` of the owner's type
  hook_t<> release{};          ///< once, after the last call
};

/// What peers may do with an application field. A write-only one keeps no bytes.
enum class access_t : std::uint8_t { read_write, read_only, write_only };

/// The bits of an ACL entry's mask.
enum class right_t : std::uint8_t {
  read = 0x01,
  write = 0x02,
  subscribe = 0x04,
  create = 0x08,
  read_acl = 0x20,
  write_acl = 0x40,
};

}  // namespace tr::graph
