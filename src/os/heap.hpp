#pragma once

#include <array>
#include <tracer/mem/list.hpp>
#include <tracer/mem/size_classes.hpp>

#include "os/mutex.hpp"

namespace tr::os {

/// The C library's heap, by size class. Small blocks are cut from slabs, so that each has its cache
/// lines to itself: `malloc` would let one thread's vertex or value slow its neighbour's fivefold.
/// A slab goes back as soon as it is empty.
class heap_t {
 public:
  using size_classes_t = mem::heap_size_classes_t;

  /// Null without memory.
  [[nodiscard]] void* allocate(std::size_t index) noexcept;
  void free(std::size_t index, void* block) noexcept;

  mutex_t mutex;

 private:
  struct slab_t;

  /// Those with a block to spare.
  std::array<mem::list_t<slab_t>, size_classes_t::kLastSmall + 1> open_slabs_;
};

}  // namespace tr::os
