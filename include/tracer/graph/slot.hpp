#pragma once

#include <atomic>
#include <tracer/graph/slot_base.hpp>
#include <tracer/graph/slot_hazard.hpp>
#include <tracer/mem/guard.hpp>

namespace tr::graph {

/// One word: the pointer, and above it how many of the prepaid references readers have taken. A
/// read and a store are one atomic operation each, so neither can hold the other up.
class split_slot_t {
 public:
  static constexpr std::size_t kRefs = 0x10000;
  static constexpr bool kMaySpin = false;

  [[nodiscard]] displaced_t exchange(const value_t* value) noexcept {
    const std::uint64_t old = word_.exchange(reinterpret_cast<std::uintptr_t>(value));
    return {pointer(old), kRefs - taken(old)};
  }

  [[nodiscard]] value_ref_t load() const noexcept {
    const std::uint64_t word = word_.fetch_add(kOneTaken) + kOneTaken;
    if (taken(word) >= kTopUp && pointer(word)) [[unlikely]] {
      top_up(word);
    }
    return value_ref_t::adopt(pointer(word));
  }

  [[nodiscard]] const value_t* peek() const noexcept { return pointer(word_.load()); }

 private:
  static constexpr unsigned kPointerBits = 48;
  static constexpr std::uint64_t kOneTaken = std::uint64_t{1} << kPointerBits;
  static constexpr std::size_t kTopUp = kRefs / 4;

  static const value_t* pointer(std::uint64_t word) noexcept {
    return std::bit_cast<const value_t*>(static_cast<std::uintptr_t>(word & (kOneTaken - 1)));
  }
  static std::size_t taken(std::uint64_t word) noexcept {
    return static_cast<std::size_t>(word >> kPointerBits);
  }

  [[gnu::noinline]] void top_up(std::uint64_t word) const noexcept {
    const value_t* value = pointer(word);
    value->retain(kTopUp);
    while (pointer(word) == value && taken(word) >= kTopUp) {
      if (word_.compare_exchange_weak(word, word - (kTopUp * kOneTaken))) return;
    }
    value->release(kTopUp);
  }

  mutable std::atomic<std::uint64_t> word_{0};
};

/// A pointer under the target's guard, for cores with no spare address bits. The displaced value is
/// released outside the guard.
class guarded_slot_t {
 public:
  static constexpr std::size_t kRefs = 1;
  static constexpr bool kMaySpin = mem::guard_t::kMaySpin;

  [[nodiscard]] displaced_t exchange(const value_t* value) noexcept {
    const mem::guard_scope_t lock(guard_);
    return {std::exchange(value_, value), kRefs};
  }
  [[nodiscard]] value_ref_t load() const noexcept {
    const mem::guard_scope_t lock(guard_);
    return value_ref_t::retain(value_);
  }
  [[nodiscard]] const value_t* peek() const noexcept {
    const mem::guard_scope_t lock(guard_);
    return value_;
  }

 private:
  [[no_unique_address]] mutable mem::guard_t guard_;
  const value_t* value_ = nullptr;
};

using slot_t = config_t::slot_t;
static_assert(slot_policy<slot_t>);
static_assert(mem::safe_to_wait_on<slot_t>, "this slot may spin, and spinning is unsafe here");
static_assert(sizeof(void*) == 8 || !std::is_same_v<slot_t, split_slot_t>,
              "the split slot needs 64-bit pointers");

}  // namespace tr::graph
