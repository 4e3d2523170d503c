#pragma once

#include <algorithm>
#include <functional>
#include <tracer/mem/vector.hpp>

namespace tr::mem {

/// A map in one array, in key order, for small tables that are read more than changed: a change
/// moves the entries after it. It reports exhaustion by value, and is unchanged when it does.
template <class Key, class Value, class Less = std::less<>>
class sorted_map_t {
 public:
  struct entry_t {
    Key key;
    Value value;
  };

  explicit sorted_map_t(block_source_t& source) noexcept : entries_(source) {}

  [[nodiscard]] std::size_t size() const noexcept { return entries_.size(); }
  [[nodiscard]] bool empty() const noexcept { return entries_.empty(); }
  [[nodiscard]] const entry_t* begin() const noexcept { return entries_.begin(); }
  [[nodiscard]] const entry_t* end() const noexcept { return entries_.end(); }

  /// Null if there is none. The pointer lasts until the next change.
  template <class Sought>
  [[nodiscard]] Value* find(const Sought& key) const noexcept {
    entry_t* entry = place_of(key);
    return holds(entry, key) ? &entry->value : nullptr;
  }

  /// Adds an entry, or replaces its value, which cannot fail.
  [[nodiscard]] bool insert(Key key, Value value) noexcept {
    entry_t* entry = place_of(key);
    if (holds(entry, key)) {
      entry->value = std::move(value);
      return true;
    }
    const std::ptrdiff_t index = entry - entries_.begin();
    if (!entries_.push_back({std::move(key), std::move(value)})) return false;
    std::rotate(entries_.begin() + index, entries_.end() - 1, entries_.end());
    return true;
  }

  /// False if there was none.
  template <class Sought>
  bool erase(const Sought& key) noexcept {
    entry_t* entry = place_of(key);
    if (!holds(entry, key)) return false;
    std::move(entry + 1, entries_.end(), entry);
    entries_.truncate(size() - 1);
    if (empty()) entries_.reset();
    return true;
  }

 private:
  template <class Sought>
  [[nodiscard]] entry_t* place_of(const Sought& key) const noexcept {
    return std::partition_point(entries_.begin(), entries_.end(),
                                [&](const entry_t& entry) { return Less()(entry.key, key); });
  }
  template <class Sought>
  [[nodiscard]] bool holds(const entry_t* entry, const Sought& key) const noexcept {
    return entry != end() && !Less()(key, entry->key);
  }

  vector_t<entry_t> entries_;
};

}  // namespace tr::mem
