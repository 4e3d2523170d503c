#pragma once

#include <array>
#include <atomic>
#include <tracer/graph/slot_base.hpp>

namespace tr::graph {

/// A plain pointer that readers never write to. A reader names the value in a cell, checks that it
/// is still stored, and retains it. A writer that finds the value it displaced in a cell gives that
/// reader a reference, so it neither waits nor keeps a list of retired values.
class hazard_slot_t {
 public:
  static constexpr std::size_t kRefs = 1;
  /// A reader waits if every cell is taken.
  static constexpr bool kMaySpin = true;
  static constexpr std::size_t kCells = 64;

  [[nodiscard]] displaced_t exchange(const value_t* value) noexcept {
    const value_t* old = value_.exchange(value);
    const std::size_t used = cells_used_.load();
    for (std::size_t at = 0; old && at < used; ++at) {
      std::uintptr_t named = address(old);
      if (cells_[at].word.load() != named) continue;
      old->retain();
      if (!cells_[at].word.compare_exchange_strong(named, named | kPaid)) old->release();
    }
    return {old, kRefs};
  }

  [[nodiscard]] value_ref_t load() const noexcept {
    while (const value_t* value = value_.load()) {
      std::atomic<std::uintptr_t>& cell = announce(value);
      value_ref_t held = value_ref_t::retain(value_.load() == value ? value : nullptr);
      // The gift may be another slot's value at a reused address, so it is never the result.
      if ((cell.exchange(0) & kPaid) != 0) value->release();
      if (held) return held;
    }
    return {};
  }

  [[nodiscard]] const value_t* peek() const noexcept { return value_.load(); }

 private:
  static constexpr std::uintptr_t kPaid = 1;

  struct alignas(64) cell_t {
    std::atomic<std::uintptr_t> word;
  };
  struct last_cell_t {
    std::size_t index = 0;
  };

  static std::uintptr_t address(const value_t* value) noexcept {
    return reinterpret_cast<std::uintptr_t>(value);
  }

  // A thread moves on only when it meets another, so writers scan few cells.
  static std::atomic<std::uintptr_t>& announce(const value_t* value) noexcept {
    std::size_t& last = config_t::per_thread<last_cell_t>().index;
    for (std::size_t at = last;; at = (at + 1) % kCells) {
      std::size_t used = cells_used_.load();
      while (used <= at && !cells_used_.compare_exchange_weak(used, at + 1)) {
      }
      std::uintptr_t free = 0;
      if (cells_[at].word.compare_exchange_strong(free, address(value))) {
        last = at;
        return cells_[at].word;
      }
      if (at == kCells - 1) config_t::pause();
    }
  }

  static inline constinit std::array<cell_t, kCells> cells_{};
  static inline constinit std::atomic<std::size_t> cells_used_{0};

  std::atomic<const value_t*> value_{nullptr};
};

}  // namespace tr::graph
