#pragma once

#include <tracer/graph/value.hpp>

// A vertex's last value. Whoever stores first adds `kRefs` references to the value; the slot owns
// them, and hands back those that are left when the value is displaced.
namespace tr::graph {

struct displaced_t {
  const value_t* value = nullptr;
  std::size_t refs = 0;

  [[gnu::always_inline]] void release() const noexcept {
    if (value) value->release(refs);
  }
};

template <class Slot>
concept slot_policy = requires(Slot slot, const value_t* value) {
  { Slot::kRefs } -> std::convertible_to<std::size_t>;
  { Slot::kMaySpin } -> std::convertible_to<bool>;
  { slot.exchange(value) } noexcept -> std::same_as<displaced_t>;
  { std::as_const(slot).load() } noexcept -> std::same_as<value_ref_t>;
  // For comparing only: the value may be gone already.
  { std::as_const(slot).peek() } noexcept -> std::same_as<const value_t*>;
};

}  // namespace tr::graph
