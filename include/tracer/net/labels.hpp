#pragma once

#include <tracer/mem/index.hpp>
#include <tracer/mem/vector.hpp>
#include <tracer/net/link.hpp>

namespace tr::net {

/// Route handles on one link: numbers that stand for a delivery's whole route. They end with it.
class labels_t {
 public:
  using label_t = std::uint16_t;

  explicit labels_t(mem::block_source_t& source) noexcept : issued_(source), bound_(source) {}
  ~labels_t() { clear(); }
  labels_t(const labels_t&) = delete;
  labels_t& operator=(const labels_t&) = delete;

  // ---- Ours, under the peer's guard ----

  /// The label for `route`, advertised if it is new; 0 if there is none to give.
  [[nodiscard]] label_t issue(link_t& link, bytes_t route) noexcept;
  void advertise_again(link_t& link, label_t label) noexcept;
  static void send_value(link_t& link, label_t label, const graph::value_t& value) noexcept;
  static void send_nack(link_t& link, label_t label) noexcept;

  // ---- The peer's, on the receiving thread ----

  struct binding_t {
    label_t label;
    /// For a route that goes on through a mount: which of that peer's connections it was made for.
    std::uint32_t connection;
    std::size_t size;

    [[nodiscard]] bytes_t route() const noexcept {
      return {reinterpret_cast<const std::byte*>(this + 1), size};
    }
    [[nodiscard]] bytes_t index_key() const noexcept { return route(); }
  };

  /// Replaces any earlier binding. Without memory it leaves none, and the peer is asked again.
  void bind(label_t label, bytes_t route, std::uint32_t connection) noexcept;
  [[nodiscard]] const binding_t* find(label_t label) const noexcept {
    return label < bound_.size() ? bound_[label] : nullptr;
  }

  /// On the receiving thread, with the guard.
  void clear() noexcept;

 private:
  binding_t* make(label_t label, bytes_t route, std::uint32_t connection) noexcept;
  void destroy(const binding_t* binding) noexcept;

  mem::vector_t<binding_t*> issued_;  ///< label 1 first
  mem::index_t<binding_t> by_route_;
  mem::vector_t<binding_t*> bound_;
};

/// The frames of route handles.
inline constexpr wire::type_t kAdvertise{0x11};
inline constexpr wire::type_t kCompact{0x12};
inline constexpr wire::type_t kHandleNack{0x13};

}  // namespace tr::net
