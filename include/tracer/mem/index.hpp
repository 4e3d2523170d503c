#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <tracer/mem/bytes.hpp>
#include <tracer/mem/draw.hpp>

namespace tr::mem {

/// The bytes of an integer or pointer, as an index key.
template <class T>
bytes_t key_bytes(const T& word) noexcept {
  return std::as_bytes(std::span(&word, 1));
}

/// Finds objects by their `index_key()` bytes. It is one word when empty, owns none of them, and
/// must be cleared, with the source that it was given, before it is destroyed.
template <class T>
class index_t {
 public:
  [[nodiscard]] std::size_t size() const noexcept { return table_ ? table_->size : 0; }

  [[nodiscard]] T* find(bytes_t key) const noexcept { return table_ ? *probe(key) : nullptr; }

  /// Adds `item`, or replaces the one with the same key, which cannot fail.
  [[nodiscard]] bool insert(block_source_t& source, T& item) noexcept {
    if (!find(item.index_key())) {
      if ((size() + 1) * 4 > capacity() * 3 && !grow(source)) return false;
      ++table_->size;
    }
    *probe(item.index_key()) = &item;
    return true;
  }

  /// Removes an item that is here.
  void erase(block_source_t& source, const T& item) noexcept {
    const std::size_t mask = capacity() - 1;
    std::size_t hole = probe(item.index_key()) - slots();
    // Pull later items back over the hole, so that no probe ends early.
    for (std::size_t at = (hole + 1) & mask; slots()[at]; at = (at + 1) & mask) {
      if (((at - home(slots()[at]->index_key())) & mask) < ((at - hole) & mask)) continue;
      slots()[hole] = slots()[at];
      hole = at;
    }
    slots()[hole] = nullptr;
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
      if (T* item = slots()[at]) visit(*item);
    }
  }

 private:
  struct alignas(void*) table_t {
    std::uint32_t size;
    std::uint32_t capacity;
  };

  [[nodiscard]] std::size_t capacity() const noexcept { return table_ ? table_->capacity : 0; }
  [[nodiscard]] T** slots() const noexcept { return reinterpret_cast<T**>(table_ + 1); }

  // The table's address salts the hash, so that a peer cannot choose names that collide.
  [[nodiscard]] std::size_t home(bytes_t key) const noexcept {
    const auto salt = static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(table_) >> 4);
    return (hash_bytes(key, salt) * 2654435769U) >> std::countl_zero(table_->capacity - 1);
  }

  [[nodiscard]] T** probe(bytes_t key) const noexcept {
    std::size_t at = home(key);
    while (slots()[at] && !same_bytes(slots()[at]->index_key(), key)) {
      at = (at + 1) & (capacity() - 1);
    }
    return slots() + at;
  }

  bool grow(block_source_t& source) noexcept {
    const auto capacity = static_cast<std::uint32_t>(table_ ? table_->capacity * 2 : 2);
    index_t bigger;
    bigger.table_ = create_with<table_t>(source, capacity * sizeof(void*),
                                         table_t{static_cast<std::uint32_t>(size()), capacity});
    if (!bigger.table_) return false;
    std::fill_n(bigger.slots(), capacity, nullptr);
    for_each([&](T& item) { *bigger.probe(item.index_key()) = &item; });
    clear(source);
    table_ = bigger.table_;
    return true;
  }

  table_t* table_ = nullptr;
};

}  // namespace tr::mem
