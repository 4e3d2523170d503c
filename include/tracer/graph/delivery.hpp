#pragma once

#include <tracer/graph/reclaim.hpp>
#include <tracer/graph/vertex.hpp>

namespace tr::graph {

/// What a subscriber is given. It has the layout of `tracer_sample_t`, so a C callback is called
/// with no adapter.
struct sample_t {
  static constexpr std::uint32_t kResumed = 0x1;

  const std::byte* data;
  std::size_t size;
  std::uint64_t lost;
  std::uint32_t flags;
  const value_t* value;
  /// An `origin_t`, or, with its low bit set, the `delivery_t` that can make one.
  const void* origin;

  /// The vertex that was written, or null without memory.
  [[nodiscard]] const origin_t* path() const noexcept;
};

/// One value on its way to edges. Edges of the library's own may look past the sample.
struct delivery_t : sample_t {
  enum trait_t : std::uint8_t {
    kMustQueue = 0x1,    ///< the publisher has waited for room, so no backlog may refuse it
    kFromNetwork = 0x2,  ///< written by a network peer, so not for the domain
    kSnapshot = 0x4,     ///< a stored value, given to a new subscription
  };

  /// A value written to a vertex of this graph.
  delivery_t(const value_t& value, const vertex_t& vertex, std::uint8_t traits = 0) noexcept
      : delivery_t(value, value.payload(), vertex, traits) {}
  /// The same as the value lies: `data` is null if it is scattered.
  static delivery_t in_place(const value_t& value, const vertex_t& vertex,
                             std::uint8_t traits = 0) noexcept {
    return {value, {value.address(), value.header().length}, vertex, traits};
  }

  /// A value that was written elsewhere, or earlier.
  delivery_t(const value_t& value, const origin_t& origin, std::uint8_t traits = 0) noexcept
      : delivery_t(value, value.payload(), origin, traits) {}

  delivery_t(const delivery_t&) = delete;
  delivery_t& operator=(const delivery_t&) = delete;

  /// The delivery behind a sample that an edge was called with.
  static delivery_t& of(const sample_t* sample) noexcept {
    return *static_cast<delivery_t*>(const_cast<sample_t*>(sample));
  }

  [[nodiscard]] bool has(trait_t trait) const noexcept { return (traits & trait) != 0; }
  /// Whether the vertex has moved on, because publishers raced or a callback republished.
  [[nodiscard]] bool is_stale() const noexcept {
    const value_t* current = vertex && stored ? vertex->slot.peek() : nullptr;
    return current && current != value;
  }

  /// The vertex's value if that is no longer `last`, for whatever must end on the same one.
  [[nodiscard]] value_ref_t value_after(const value_t& last) const noexcept {
    return vertex && stored && vertex->slot.peek() != &last ? vertex->slot.load() : value_ref_t();
  }

  const vertex_t* vertex = nullptr;
  epoch_t epoch = 0;  ///< read after the publisher's section began
  std::uint8_t traits;
  bool lagged = false;            ///< set by an edge that had no room
  bool spares_reference = false;  ///< its one edge may take the sender's, clearing this
  bool stored = true;  ///< false for a value that is not meant to be in the vertex's slot

 private:
  delivery_t(const value_t& value, bytes_t payload, const vertex_t& vertex,
             std::uint8_t traits) noexcept
      : sample_t{payload.data(),
                 payload.size(),
                 0,
                 0,
                 &value,
                 reinterpret_cast<const std::byte*>(this) + 1},
        vertex(&vertex),
        traits(traits) {}
  delivery_t(const value_t& value, bytes_t payload, const origin_t& origin,
             std::uint8_t traits) noexcept
      : sample_t{payload.data(), payload.size(), 0, 0, &value, &origin}, traits(traits) {}
};

inline const origin_t* sample_t::path() const noexcept {
  if (reinterpret_cast<std::uintptr_t>(origin) % 2 == 0) {
    return static_cast<const origin_t*>(origin);
  }
  const auto* delivery =
      reinterpret_cast<const delivery_t*>(static_cast<const std::byte*>(origin) - 1);
  return delivery->vertex->origin(delivery->value->source());
}

}  // namespace tr::graph
