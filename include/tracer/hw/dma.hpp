#pragma once

#include <tracer/hw/lent_rope.hpp>

// Memory that a DMA engine shares. Nothing but these calls runs the cache hooks.
namespace tr::hw {

/// A board's data cache. Where it is coherent with the engine, leave both empty.
struct cache_t {
  hook_t<bytes_t> clean{};       ///< writes these bytes' lines back to memory
  hook_t<bytes_t> invalidate{};  ///< forgets them
};

/// Blocks from `pool`, behind `cache`. A block that the engine writes must have its lines to
/// itself.
class dma_memory_t final : public mem::mem_backend_t {
 public:
  constexpr dma_memory_t(mem::block_source_t& pool, cache_t cache) noexcept
      : pool_(pool), cache_(cache) {}

  [[nodiscard]] void* try_alloc(std::size_t size) noexcept override {
    return pool_.try_alloc(size);
  }
  void release(void* block, std::size_t size) noexcept override { pool_.release(block, size); }
  void before_io(bytes_t bytes, mem::io_direction_t direction) noexcept override;
  void after_io(bytes_t bytes, mem::io_direction_t direction) noexcept override;

 private:
  mem::block_source_t& pool_;
  cache_t cache_;
};

/// A buffer whose halves an engine fills in turn. A half is not filled again while any view of it
/// lives, which is how a slow subscriber holds the source back. It must outlive those views.
class double_buffer_t {
 public:
  /// What happens when a half is full and the other is still held.
  enum class overrun_t : std::uint8_t {
    stall,  ///< the engine waits until one is let go
    drop,   ///< the new half is filled again, and counted
  };

  /// `start` has the engine fill one half, and then call `on_complete`. It runs inside `begin`,
  /// `on_complete`, or the release of a half's last view. Views' counts come from `source`.
  double_buffer_t(mem::block_source_t& source, mem::mem_backend_t& memory, mut_bytes_t storage,
                  hook_t<mut_bytes_t> start, overrun_t overrun = overrun_t::stall) noexcept;
  double_buffer_t(const double_buffer_t&) = delete;
  double_buffer_t& operator=(const double_buffer_t&) = delete;

  void begin() noexcept { fill(halves_[0]); }
  /// For the engine's interrupt: the first `filled` bytes of its half, or nothing if there were
  /// none or they were dropped. The other half is started first.
  [[nodiscard]] view::view_t on_complete(std::size_t filled) noexcept;

  struct counters_t {
    std::size_t stalls = 0;
    std::size_t dropped = 0;  ///< halves: by `overrun_t::drop`, or for want of memory
  };
  [[nodiscard]] counters_t counters() noexcept;

 private:
  struct half_t {
    void on_free() noexcept { owner->on_free(*this); }

    double_buffer_t* owner;
    mut_bytes_t bytes;
    bool is_held = false;
  };

  [[nodiscard]] half_t& other_than(const half_t& half) noexcept {
    return halves_[&half == halves_.data() ? 1 : 0];
  }
  void fill(half_t& half) noexcept;
  void on_free(half_t& half) noexcept;

  mem::block_source_t& source_;
  mem::mem_backend_t& memory_;
  hook_t<mut_bytes_t> start_;
  overrun_t overrun_;
  mem::guard_t guard_;
  std::array<half_t, 2> halves_;
  half_t* filling_;  ///< null while stalled
  counters_t counters_;
};

/// One entry of a scatter-gather list. An engine's own type will do in its place if it has these
/// members, or for sending, if it can be made from them.
struct descriptor_t {
  void* address;
  std::size_t length;
};

template <class Descriptor>
bytes_t bytes_of(const Descriptor& descriptor) noexcept {
  return {static_cast<const std::byte*>(descriptor.address), descriptor.length};
}

/// Readies the buffers of a list for the engine to write.
template <class List>
void begin_receive(mem::mem_backend_t& memory, const List& list) noexcept {
  for (const auto& entry : list)
    memory.before_io(bytes_of(entry), mem::io_direction_t::device_to_cpu);
}

/// What the engine wrote, a link for each entry. `returned` is as for `lent_rope_t`.
template <class List>
[[nodiscard]] std::expected<view::rope_t, view::rope_error_t> end_receive(
    mem::block_source_t& source, mem::mem_backend_t& memory, const List& list,
    hook_t<> returned) noexcept {
  lent_rope_t rope(source, returned);
  for (const auto& entry : list) {
    memory.after_io(bytes_of(entry), mem::io_direction_t::device_to_cpu);
    rope.add(bytes_of(entry));
  }
  return rope.finish();
}

/// Points an entry at each link, readies the bytes for the engine to read, and returns the entries
/// used. Keep the rope until `end_send`.
template <class Descriptor, std::size_t kExtent>
[[nodiscard]] std::expected<std::span<Descriptor>, view::rope_error_t> begin_send(
    mem::mem_backend_t& memory, const view::rope_t& rope,
    std::span<Descriptor, kExtent> list) noexcept {
  const auto used = rope.to_iovec(list);
  // Every link is behind the same cache, whichever source it came from.
  if (used) {
    (void)rope.walk(
        [&](bytes_t link) { memory.before_io(link, mem::io_direction_t::cpu_to_device); });
  }
  return used;
}

inline void end_send(mem::mem_backend_t& memory, const view::rope_t& rope) noexcept {
  (void)rope.walk([&](bytes_t link) { memory.after_io(link, mem::io_direction_t::cpu_to_device); });
}

}  // namespace tr::hw
