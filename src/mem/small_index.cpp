#include <new>
#include <tracer/mem/small_index.hpp>

namespace tr::mem {

std::size_t sorted_pointers_t::place_of(bytes_t key, key_fn key_of) const noexcept {
  std::size_t at = 0;
  for (; at < size(); ++at) {
    const bytes_t other = key_of(items()[at]);
    if (other.size() < key.size()) continue;
    if (other.size() > key.size() || key.empty() ||
        std::memcmp(other.data(), key.data(), key.size()) >= 0)
      break;
  }
  return at;
}

void* sorted_pointers_t::find(bytes_t key, key_fn key_of) const noexcept {
  const std::size_t at = place_of(key, key_of);
  return at < size() && same_bytes(key_of(items()[at]), key) ? items()[at] : nullptr;
}

bool sorted_pointers_t::insert(block_source_t& source, void* item, key_fn key_of) noexcept {
  const bytes_t key = key_of(item);
  const std::size_t at = place_of(key, key_of);
  if (!find(key, key_of)) {
    const std::size_t count = size();
    if (!table_ || count == table_->capacity) {
      const std::size_t capacity = count + 2;
      void* block = source.try_alloc(sizeof(table_t) + (capacity * sizeof(void*)));
      if (!block) return false;
      auto* bigger = new (block) table_t{count, capacity};
      if (table_) std::memcpy(bigger + 1, items(), count * sizeof(void*));
      clear(source);
      table_ = bigger;
    }
    std::memmove(items() + at + 1, items() + at, (table_->size++ - at) * sizeof(void*));
  }
  items()[at] = item;
  return true;
}

void sorted_pointers_t::erase(block_source_t& source, const void* item, key_fn key_of) noexcept {
  const std::size_t at = place_of(key_of(item), key_of);
  std::memmove(items() + at, items() + at + 1, (--table_->size - at) * sizeof(void*));
  if (table_->size == 0) clear(source);
}

void sorted_pointers_t::clear(block_source_t& source) noexcept {
  if (table_) source.release(table_, sizeof(table_t) + (table_->capacity * sizeof(void*)));
  table_ = nullptr;
}

}  // namespace tr::mem
