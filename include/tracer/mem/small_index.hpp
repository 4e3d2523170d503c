#pragma once

#include <tracer/mem/block_source.hpp>
#include <tracer/mem/bytes.hpp>

namespace tr::mem {

/// Pointers in key order: shorter keys first, then by byte value. The code is shared by all types.
class sorted_pointers_t {
 public:
  using key_fn = bytes_t (*)(const void* item) noexcept;

  [[nodiscard]] std::size_t size() const noexcept { return table_ ? table_->size : 0; }
  void clear(block_source_t& source) noexcept;

 protected:
  [[nodiscard]] void** items() const noexcept { return reinterpret_cast<void**>(table_ + 1); }
  [[nodiscard]] void* find(bytes_t key, key_fn key_of) const noexcept;
  [[nodiscard]] bool insert(block_source_t& source, void* item, key_fn key_of) noexcept;
  void erase(block_source_t& source, const void* item, key_fn key_of) noexcept;

 private:
  struct table_t {
    std::size_t size;
    std::size_t capacity;
  };

  /// Where `key` is, or belongs.
  [[nodiscard]] std::size_t place_of(bytes_t key, key_fn key_of) const noexcept;

  table_t* table_ = nullptr;
};

/// An `index_t` for a handful of items, in a fraction of the code. A call takes a step for each.
template <class T>
class small_index_t : public sorted_pointers_t {
 public:
  [[nodiscard]] T* find(bytes_t key) const noexcept {
    return static_cast<T*>(sorted_pointers_t::find(key, key_of));
  }
  [[nodiscard]] bool insert(block_source_t& source, T& item) noexcept {
    return sorted_pointers_t::insert(source, &item, key_of);
  }
  void erase(block_source_t& source, const T& item) noexcept {
    sorted_pointers_t::erase(source, &item, key_of);
  }

  /// In key order.
  template <class Visit>
  void for_each(Visit visit) const noexcept {
    for (std::size_t at = 0; at < size(); ++at) visit(*static_cast<T*>(items()[at]));
  }

 private:
  static bytes_t key_of(const void* item) noexcept {
    return static_cast<const T*>(item)->index_key();
  }
};

}  // namespace tr::mem
