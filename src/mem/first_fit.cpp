#include <new>
#include <tracer/mem/first_fit.hpp>
#include <tracer/mem/placement.hpp>

namespace tr::mem {
namespace {

std::size_t stride(std::size_t size) noexcept { return align_up(std::max<std::size_t>(size, 1)); }

std::byte* bytes_of(void* address) noexcept { return static_cast<std::byte*>(address); }

}  // namespace

void first_fit_source_t::add(mut_bytes_t storage) noexcept {
  static_assert(sizeof(gap_t) == kBlockAlignment, "whatever is left of a gap can describe itself");
  const mut_bytes_t usable = aligned_part(storage);
  if (!usable.empty()) insert(usable.data(), usable.size());
}

void* first_fit_source_t::try_alloc(std::size_t size) noexcept {
  gap_t** link = &first_;
  while (*link && (*link)->size < size) link = &(*link)->next;
  gap_t* gap = *link;
  if (!gap) return stats_.count_request(nullptr, size);
  // From the front, so that untouched storage comes last and stays whole for as long as it can.
  const std::size_t left = gap->size - stride(size);
  *link = left == 0 ? gap->next : new (bytes_of(gap) + stride(size)) gap_t{gap->next, left};
  return stats_.count_request(gap, size);
}

void first_fit_source_t::release(void* block, std::size_t size) noexcept {
  stats_.count_release(size);
  insert(block, stride(size));
}

void first_fit_source_t::insert(void* start, std::size_t size) noexcept {
  gap_t** link = &first_;
  while (*link && bytes_of(*link) + (*link)->size < start) link = &(*link)->next;
  gap_t* gap = *link;
  if (gap && bytes_of(gap) + gap->size == start) {
    gap->size += size;
  } else {
    gap = *link = new (start) gap_t{gap, size};
  }
  if (bytes_of(gap) + gap->size == bytes_of(gap->next)) {
    *gap = {gap->next->next, gap->size + gap->next->size};
  }
}

}  // namespace tr::mem
