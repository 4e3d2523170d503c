#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <tracer/mem/bytes.hpp>
#include <tracer/mem/draw.hpp>
#include <tracer/mem/small_index.hpp>

namespace tr::mem {

/// The bytes of an integer or pointer, as an index key.
template <class T>
bytes_t key_bytes(const T& word) noexcept {
  return std::as_bytes(std::span(&word, 1));
}

/// Finds objects by their `index_key()` bytes. It is one word when empty, owns none of them, and
/// must be cleared, with the source that it was given, before it is destroyed.
template <class T>
class hash_index_t {
 public:
  [[nodiscard]] std::size_t size() const noexcept { return table_ ? table_->size : 0; }

  [[nodiscard]] T* find(bytes_t key) const noexcept {
    return table_ ? item_in(slot(probe(key))) : nullptr;
  }

  /// Adds `item`, or replaces the one with the same key, which cannot fail.
  [[nodiscard]] bool insert(block_source_t& source, T& item) noexcept {
    if (table_) {
      slot_t& held = slot(probe(item.index_key()));
      if (held != 0) {
        held = slot_for(&item, held & kFar);
        return true;
      }
    }
    if ((size() + 1) * 4 > capacity() * 3 && !grow(source)) return false;
    ++table_->size;
    place(item);
    return true;
  }

  /// Removes an item that is here.
  void erase(block_source_t& source, const T& item) noexcept {
    std::size_t hole = probe(item.index_key());
    // Pull later items back over the hole, so that no probe ends early.
    for (std::size_t at = wrap(hole + 1); slot(at) != 0; at = wrap(at + 1)) {
      T* later = item_in(slot(at));
      std::size_t distance = slot(at) & kFar;
      if (distance == kFar) distance = wrap(at - home(later->index_key()));
      if (distance < wrap(at - hole)) continue;
      slot(hole) = slot_for(later, distance - wrap(at - hole));
      hole = at;
    }
    slot(hole) = 0;
    if (--table_->size == 0) clear(source);
  }

  void clear(block_source_t& source) noexcept {
    destroy(source, table_, capacity() * sizeof(void*));
    table_ = nullptr;
  }

  /// Visits every item, in no particular order. `visit` must not change the index.
  template <class Visit>
  void for_each(Visit visit) const noexcept {
    for (std::size_t at = 0; at < capacity(); ++at) {
      if (at + kLookAhead < capacity()) __builtin_prefetch(item_in(slots()[at + kLookAhead]));
      if (T* item = item_in(slots()[at])) visit(*item);
    }
  }

 private:
  /// A pointer, and in its low bits how far it lies from its home, so that a probe seldom has to
  /// fetch another key's item.
  using slot_t = std::uintptr_t;
  static constexpr slot_t kFar = alignof(T) - 1;
  static constexpr std::size_t kLookAhead = 16;
  static constexpr std::uint32_t kRun = 100;
  static constexpr std::uint32_t kStride = kRun + 1;
  /// How many places on the next slot in memory is.
  static constexpr std::uint32_t kToNeighbour = 0x7C32B16D;
  static_assert(kStride * kToNeighbour == 1);

  static T* item_in(slot_t slot) noexcept { return reinterpret_cast<T*>(slot & ~kFar); }
  static slot_t slot_for(T* item, std::size_t distance) noexcept {
    return reinterpret_cast<slot_t>(item) | std::min<slot_t>(distance, kFar);
  }

  struct alignas(void*) table_t {
    std::uint32_t size;
    std::uint32_t capacity;
  };

  [[nodiscard]] std::size_t capacity() const noexcept { return table_ ? table_->capacity : 0; }
  [[nodiscard]] slot_t* slots() const noexcept { return reinterpret_cast<slot_t*>(table_ + 1); }
  [[nodiscard]] std::size_t wrap(std::size_t at) const noexcept {
    return at & (table_->capacity - 1);
  }

  /// Places count a probe's steps, and each step is a stride in memory.
  [[nodiscard]] slot_t& slot(std::size_t place) const noexcept {
    return slots()[wrap(place * kStride)];
  }

  // The table's address salts the hash, so that a peer cannot choose names that collide. A large
  // family of names is usually numbered, so a hundred in a row lie side by side and share cache
  // lines. Probes stride over such a run, so it makes none longer.
  [[nodiscard]] std::size_t home(bytes_t key) const noexcept {
    std::uint32_t number = 0;
    for (std::uint32_t unit = 1; unit < kRun && !key.empty(); unit *= 10) {
      const std::uint32_t digit = static_cast<std::uint32_t>(key.back()) - '0';
      if (digit > 9) break;
      number += digit * unit;
      key = key.first(key.size() - 1);
    }
    const auto salt = static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(table_) >> 4);
    const std::uint32_t hash = hash_bytes(key, salt) * 2654435769U;
    return wrap((hash >> std::countl_zero(table_->capacity - 1)) + (number * kToNeighbour));
  }

  /// The slot that holds `key`, or else an empty one.
  [[nodiscard]] std::size_t probe(bytes_t key) const noexcept {
    std::size_t at = home(key);
    for (slot_t distance = 0; slot(at) != 0; at = wrap(at + 1)) {
      if ((slot(at) & kFar) == distance && same_bytes(item_in(slot(at))->index_key(), key)) break;
      distance = std::min(distance + 1, kFar);
    }
    return at;
  }

  void place(T& item) noexcept {
    const std::size_t first = home(item.index_key());
    std::size_t at = first;
    while (slot(at) != 0) at = wrap(at + 1);
    slot(at) = slot_for(&item, wrap(at - first));
  }

  bool grow(block_source_t& source) noexcept {
    const auto capacity = static_cast<std::uint32_t>(table_ ? table_->capacity * 2 : 2);
    hash_index_t bigger;
    bigger.table_ = create_with<table_t>(source, capacity * sizeof(void*),
                                         table_t{static_cast<std::uint32_t>(size()), capacity});
    if (!bigger.table_) return false;
    std::fill_n(bigger.slots(), capacity, 0);
    for_each([&](T& item) { bigger.place(item); });
    if (table_) source.discard(table_, sizeof(table_t) + (this->capacity() * sizeof(void*)));
    table_ = bigger.table_;
    return true;
  }

  table_t* table_ = nullptr;
};

template <class T>
using index_t = std::conditional_t<config_t::kIsSmall, small_index_t<T>, hash_index_t<T>>;

}  // namespace tr::mem
