#pragma once

#include <atomic>
#include <tracer/graph/value.hpp>
#include <tracer/mem/guard.hpp>

// A vertex's last value. Whoever stores first adds `kRefs` references to the value; the slot owns
// them, and hands back those that are left when the value is displaced.
namespace tr::graph {

struct displaced_t {
  const value_t* value = nullptr;
  std::size_t refs = 0;

  void release() const noexcept {
    if (value) value->release(refs);
  }
};

/// One word: the pointer, and above it how many of the prepaid references readers have taken. A
/// read and a store are one atomic operation each, so neither can hold the other up.
class split_slot_t {
 public:
  static constexpr std::size_t kRefs = 0x10000;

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

  /// For comparing only: the value may be gone already.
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

/// A pointer under the target's guard, for cores with no spare address bits.
class guarded_slot_t {
 public:
  static constexpr std::size_t kRefs = 1;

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

using slot_t = std::conditional_t<sizeof(void*) == 8, split_slot_t, guarded_slot_t>;

}  // namespace tr::graph
