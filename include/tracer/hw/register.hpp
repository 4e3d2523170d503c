#pragma once

#include <tracer/graph/value.hpp>
#include <tracer/wire/status.hpp>

namespace tr::hw {

/// Bytes that change by themselves: device registers, or a variable of the program's.
struct mapped_t {
  enum class binding_t : std::uint8_t {
    snapshot,  ///< a copy, each access of which is whole
    live,      ///< the bytes themselves, which go on changing
    seqlock,   ///< a copy that no `seqlock_write` overlapped
  };

  /// The widest access that the processor makes whole, and that fits these bytes.
  [[nodiscard]] static std::size_t widest_access(const volatile void* address,
                                                 std::size_t size) noexcept;

  /// Fails: backpressure without memory; timeout if the writer never finished.
  [[nodiscard]] result_t<graph::value_ref_t> read(mem::block_source_t& source) const noexcept;

  const volatile void* address;
  std::size_t size;
  binding_t binding = binding_t::snapshot;
  /// The bytes in each access of a copy: a power of two, up to `widest_access`.
  std::size_t width = widest_access(address, size);
  /// For a seqlock: odd while the bytes are being written.
  const volatile std::uint32_t* sequence = nullptr;
};

/// Changes the bytes under a seqlock. It never waits; there is one writer at a time.
void seqlock_write(volatile std::uint32_t& sequence, volatile void* address,
                   bytes_t bytes) noexcept;

}  // namespace tr::hw
