#pragma once

#include <tracer/graph/policy.hpp>
#include <tracer/mem/vector.hpp>

namespace tr::graph {

/// A vertex's last values, charged by the memory that they keep in use. Its entries are drawn once,
/// so a write needs none. Its owner supplies the lock.
class ring_t {
 public:
  explicit ring_t(mem::block_source_t& source) noexcept : entries_(source) {}

  /// Keeps the newest values that the new bounds allow. False, changing nothing, without memory.
  [[nodiscard]] bool resize(std::size_t depth, std::size_t max_bytes) noexcept;
  void clear() noexcept { *this = ring_t(entries_.source()); }

  [[nodiscard]] bool is_in_use() const noexcept { return !entries_.empty(); }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  /// The oldest is number 0.
  [[nodiscard]] value_ref_t& at(std::size_t index) const noexcept {
    return entries_[(first_ + index) % entries_.size()];
  }

  /// Whether pushing `value` would lose nothing but a delivered value that has had its turn.
  [[nodiscard]] bool has_room(const value_t& value) const noexcept;
  /// The newest value always stays, since the slot keeps it in memory anyway.
  void push(const value_t& value, bool delivered) noexcept;
  value_ref_t pop() noexcept;

  /// The oldest value not yet delivered, if any, and how many before it never will be.
  [[nodiscard]] value_ref_t next_to_deliver(std::uint64_t& missed) noexcept;

  std::uint64_t lost = 0;

 private:
  void shed_bytes() noexcept;

  mem::vector_t<value_ref_t> entries_;
  std::size_t first_ = 0;
  std::size_t size_ = 0;
  std::size_t bytes_ = 0;
  std::size_t max_bytes_ = 0;
  std::size_t undelivered_ = 0;  ///< of the newest
  std::uint64_t missed_ = 0;
};

}  // namespace tr::graph
