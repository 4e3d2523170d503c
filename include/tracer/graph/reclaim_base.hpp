#pragma once

#include <atomic>
#include <cstddef>
#include <tracer/config.hpp>
#include <tracer/mem/atomic.hpp>
#include <type_traits>
#include <utility>

// What every reclamation policy shares.
namespace tr::graph {

/// Something that finishes later, outside every section and lock, and needs no memory to wait.
class retirable_t {
 public:
  retirable_t(const retirable_t&) = delete;
  retirable_t& operator=(const retirable_t&) = delete;
  virtual void reclaim() noexcept = 0;

 protected:
  constexpr retirable_t() = default;
  ~retirable_t() = default;

 private:
  friend class reclaim_base_t;
  retirable_t* next_retired_ = nullptr;
};

/// Odd, so never 0, and compared by difference, so it may wrap.
using epoch_t = std::size_t;

constexpr bool is_before(epoch_t a, epoch_t b) noexcept {
  return static_cast<std::make_signed_t<epoch_t>>(a - b) < 0;
}

class reclaim_base_t {
 public:
  static epoch_t epoch() noexcept { return epoch_.load(std::memory_order_acquire); }
  /// Starts a new epoch and returns it.
  static epoch_t advance() noexcept { return epoch_.fetch_add(2) + 2; }

 protected:
  /// Puts `object` before `rest`, and returns the longer chain.
  static retirable_t* chain(retirable_t& object, retirable_t* rest) noexcept {
    object.next_retired_ = rest;
    return &object;
  }
  static void reclaim_all(retirable_t* first) noexcept {
    while (first) std::exchange(first, first->next_retired_)->reclaim();
  }

 private:
  alignas(config_t::kIsSmall ? alignof(epoch_t)
                             : 64) static inline mem::atomic_t<epoch_t> epoch_{1};
};

}  // namespace tr::graph
