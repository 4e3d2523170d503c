#include <tracer/hw/dma.hpp>

namespace tr::hw {

using mem::io_direction_t;

// A dirty line that was evicted during a receive would overwrite what the engine wrote.
void dma_memory_t::before_io(bytes_t bytes, io_direction_t direction) noexcept {
  (direction == io_direction_t::cpu_to_device ? cache_.clean : cache_.invalidate)(bytes);
}

// The processor may have fetched lines ahead while the engine was writing.
void dma_memory_t::after_io(bytes_t bytes, io_direction_t direction) noexcept {
  if (direction == io_direction_t::device_to_cpu) cache_.invalidate(bytes);
}

double_buffer_t::double_buffer_t(mem::block_source_t& source, mem::mem_backend_t& memory,
                                 mut_bytes_t storage, hook_t<mut_bytes_t> start,
                                 overrun_t overrun) noexcept
    : source_(source),
      memory_(memory),
      start_(start),
      overrun_(overrun),
      halves_{
          {{this, storage.first(storage.size() / 2)}, {this, storage.last(storage.size() / 2)}}},
      filling_(halves_.data()) {}

void double_buffer_t::fill(half_t& half) noexcept {
  memory_.before_io(half.bytes, io_direction_t::device_to_cpu);
  start_(half.bytes);
}

view::view_t double_buffer_t::on_complete(std::size_t filled) noexcept {
  half_t* full = nullptr;
  bool keeps = filled != 0;
  {
    const mem::guard_scope_t lock(guard_);
    full = filling_;
    if (!full) return {};
    if (overrun_ == overrun_t::drop && other_than(*full).is_held) keeps = false;
  }
  view::segment_ptr_t segment;
  if (keeps) {
    memory_.after_io(full->bytes, io_direction_t::device_to_cpu);
    segment =
        view::segment_t::borrow(source_, full->bytes.first(std::min(filled, full->bytes.size())),
                                bind_hook<&half_t::on_free>(full));
  }
  half_t* next = full;
  {
    const mem::guard_scope_t lock(guard_);
    if (segment) {
      full->is_held = true;
      next = other_than(*full).is_held ? nullptr : &other_than(*full);
      if (!next) ++counters_.stalls;
    } else if (filled != 0) {
      ++counters_.dropped;
    }
    filling_ = next;
  }
  if (next) fill(*next);
  return view::view_t(std::move(segment));
}

void double_buffer_t::on_free(half_t& half) noexcept {
  {
    const mem::guard_scope_t lock(guard_);
    half.is_held = false;
    if (filling_) return;
    filling_ = &half;
  }
  fill(half);
}

double_buffer_t::counters_t double_buffer_t::counters() noexcept {
  const mem::guard_scope_t lock(guard_);
  return counters_;
}

}  // namespace tr::hw
