#pragma once

#include <tracer/wire/tlv.hpp>

// BATCH{TIME base, [VALUE offsets], sample*}: many timed samples as one value.
namespace tr::wire {

/// Writes the children that come before the samples. With no `offsets` they have a fixed period.
template <class Writer>
void write_batch_times(Writer& out, std::uint64_t base_ns,
                       std::optional<std::span<const std::int32_t>> offsets = {}) noexcept {
  out.opaque(type_t::time, std::as_bytes(std::span(&base_ns, 1)));
  if (offsets) out.opaque(type_t::value, std::as_bytes(*offsets));
}

/// A place in a BATCH.
struct batch_reader_t {
  struct sample_t {
    tlv_t tlv;
    std::int64_t time_ns = 0;
  };

  /// Checks the whole of a BATCH's `body`, so that none is half read. Its samples are `period_ns`
  /// apart, or carry offsets if that is 0. A wrong shape, or a time past 2^63 - 1, is a
  /// `type_mismatch`.
  static result_t<batch_reader_t> open(bytes_t body, std::uint64_t period_ns) noexcept;

  /// Its `tlv` is absent after the last one.
  sample_t next() noexcept;

  bytes_t samples;
  bytes_t offsets;
  std::int64_t time_ns = 0;  ///< the base, or with a period, the time of the next sample
  std::uint64_t period_ns = 0;
};

}  // namespace tr::wire
