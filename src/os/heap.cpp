#include "os/heap.hpp"

#include <sanitizer/asan_interface.h>

#include <cstdlib>
#include <mutex>
#include <utility>

namespace tr::os {
namespace {

constexpr std::size_t kLine = heap_t::size_classes_t::kLineBytes;
// Also its alignment. Its first line is its header, and its last is left for the heap's next one.
constexpr std::size_t kSlabBytes = std::size_t{32} << 10;
constexpr std::size_t kSlabRoom = kSlabBytes - (2 * kLine);

// The leak checker sees only whole allocations.
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
constexpr bool kUsesSlabs = false;
#else
constexpr bool kUsesSlabs = true;
#endif

void* allocate_aligned(std::size_t alignment, std::size_t size) noexcept {
  void* block = nullptr;
  return posix_memalign(&block, alignment, size) == 0 ? block : nullptr;
}

}  // namespace

struct heap_t::slab_t : mem::list_node_t<> {
  explicit slab_t(std::size_t block_bytes) noexcept
      : block_bytes(block_bytes), capacity(kSlabRoom / block_bytes) {}

  void* take() noexcept {
    ++used;
    if (freed) return std::exchange(freed, *static_cast<void**>(freed));
    // Blocks of half a line get a line each, until there is none left.
    const std::size_t offset = cut++ * std::max(block_bytes, kLine);
    return reinterpret_cast<std::byte*>(this) + kLine +
           (offset < kSlabRoom ? offset : offset - kSlabRoom + block_bytes);
  }

  void put(void* block) noexcept {
    --used;
    *static_cast<void**>(block) = std::exchange(freed, block);
  }

  const std::size_t block_bytes;
  const std::size_t capacity;
  std::size_t used = 0;
  std::size_t cut = 0;
  void* freed = nullptr;
};

void* heap_t::allocate(std::size_t index) noexcept {
  const std::size_t bytes = size_classes_t::bytes(index);
  if (index > size_classes_t::kLastSmall) return std::malloc(bytes);
  if (!kUsesSlabs) return allocate_aligned(kLine, bytes);

  const std::lock_guard lock(mutex);
  mem::list_t<slab_t>& slabs = open_slabs_[index];
  if (slabs.empty()) {
    static_assert(sizeof(slab_t) <= kLine);
    void* memory = allocate_aligned(kSlabBytes, kSlabBytes - alignof(std::max_align_t));
    if (!memory) return nullptr;
    slabs.push_back(*new (memory) slab_t(bytes));
  }
  slab_t& slab = *slabs.front();
  if (slab.used + 1 == slab.capacity) slabs.remove(slab);
  return slab.take();
}

void heap_t::free(std::size_t index, void* block) noexcept {
  if (!kUsesSlabs || index > size_classes_t::kLastSmall) return std::free(block);

  const std::lock_guard lock(mutex);
  auto* slab = reinterpret_cast<slab_t*>(reinterpret_cast<std::uintptr_t>(block) & -kSlabBytes);
  slab->put(block);
  if (slab->used != 0) return open_slabs_[index].push_back(*slab);
  open_slabs_[index].remove(*slab);
  std::free(slab);
}

}  // namespace tr::os
