#pragma once

#include <optional>
#include <tracer/mem/index.hpp>
#include <tracer/mem/list.hpp>
#include <tracer/net/extensions.hpp>

namespace tr::net {

/// How far each lane of a peer's writes has got, on a link that loses, repeats and reorders them.
class lane_positions_t {
 public:
  explicit lane_positions_t(mem::block_source_t& source) noexcept : source_(source) {}
  lane_positions_t(const lane_positions_t&) = delete;
  lane_positions_t& operator=(const lane_positions_t&) = delete;
  ~lane_positions_t() { clear(); }

  /// How many values were missed before the write with this seed. Nothing for one to drop: it is
  /// late or repeated, or there is no memory. Past `most` lanes, the longest unused is forgotten.
  [[nodiscard]] std::optional<std::uint64_t> advance(const seed_t& seed, std::size_t most) noexcept;
  void clear() noexcept;

 private:
  struct lane_t : mem::list_node_t<> {
    [[nodiscard]] bytes_t index_key() const noexcept { return mem::key_bytes(id); }
    std::uint32_t id = 0;
    std::uint64_t position = 0;
  };

  void forget_oldest() noexcept;

  mem::block_source_t& source_;
  mem::list_t<lane_t> by_use_;
  mem::index_t<lane_t> by_id_;
};

}  // namespace tr::net
