#pragma once

#include <tracer/mem/index.hpp>
#include <tracer/mem/list.hpp>

namespace tr::net {

class peer_t;

/// One peer's side of the records that a forwarder keeps about two of them. Each is found by its
/// key at its holder, counts against its sponsor, and must end with either's link. The receiving
/// thread's alone.
class ties_t {
 protected:
  struct held_tag_t;
  struct tie_t : mem::list_node_t<>, mem::list_node_t<held_tag_t> {
    tie_t(ties_t& held_in, ties_t& sponsored_in, peer_t& sponsor, bytes_t key,
          bytes_t note) noexcept;
    [[nodiscard]] bytes_t index_key() const noexcept {
      return {reinterpret_cast<const std::byte*>(this + 1), key_size};
    }
    [[nodiscard]] bytes_t note() const noexcept {
      return {index_key().data() + key_size, note_size};
    }

    ties_t& held_in;
    ties_t& sponsored_in;
    peer_t& sponsor;
    std::uint16_t key_size;
    std::uint16_t note_size;
    std::uint32_t uses = 1;
  };

  /// Holds a tie whose key is new here. `key` and `note` are each no longer than a route. False
  /// without memory.
  [[nodiscard]] bool tie(ties_t& sponsored_in, peer_t& sponsor, bytes_t key,
                         bytes_t note = {}) noexcept;
  static void untie(tie_t& tie) noexcept;
  void untie_sponsored() noexcept;

  mem::index_t<tie_t> by_key_;
  mem::list_t<tie_t, held_tag_t> held_;
  mem::list_t<tie_t> sponsored_;  ///< oldest first
  std::size_t sponsored_count_ = 0;
};

}  // namespace tr::net
