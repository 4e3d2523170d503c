#include <limits>
#include <tracer/wire/batch.hpp>

namespace tr::wire {
namespace {

constexpr std::uint64_t kLatest = std::numeric_limits<std::int64_t>::max();
constexpr std::size_t kOffsetBytes = sizeof(std::int32_t);

bool is_opaque(const tlv_t& tlv, type_t type) noexcept {
  return tlv.is(type) && !tlv.is_structured();
}

bool offsets_fit(bytes_t offsets, std::size_t count, std::uint64_t headroom) noexcept {
  if (offsets.size() != count * kOffsetBytes) return false;
  for (std::size_t at = 0; at < offsets.size(); at += kOffsetBytes) {
    if (std::cmp_greater(load<std::int32_t>(&offsets[at]), headroom)) return false;
  }
  return true;
}

}  // namespace

result_t<batch_reader_t> batch_reader_t::open(bytes_t body, std::uint64_t period_ns) noexcept {
  reader_t children(body);
  const tlv_t time = children.next();
  const tlv_t offsets = period_ns == 0 ? children.next() : tlv_t();
  const bytes_t samples = children.rest();
  std::size_t count = 0;
  while (children.next()) ++count;
  if (failed(children.status())) return std::unexpected(children.status());

  const std::uint64_t base = load_any(time.body());
  const bool has_base =
      is_opaque(time, type_t::time) && time.header.length == sizeof base && base <= kLatest;
  const std::uint64_t headroom = kLatest - base;
  const bool times_fit = period_ns == 0 ? is_opaque(offsets, type_t::value) &&
                                              offsets_fit(offsets.body(), count, headroom)
                                        : count == 0 || count - 1 <= headroom / period_ns;
  if (!has_base || !times_fit) return std::unexpected(status_t::type_mismatch);
  return batch_reader_t{samples, offsets.body(), static_cast<std::int64_t>(base), period_ns};
}

batch_reader_t::sample_t batch_reader_t::next() noexcept {
  reader_t reader(samples);
  sample_t sample{reader.next(), time_ns};
  samples = reader.rest();
  if (offsets.size() >= kOffsetBytes) {
    sample.time_ns += load<std::int32_t>(offsets.data());
    offsets = offsets.subspan(kOffsetBytes);
  }
  // Unsigned, since the time after the last sample's need not fit.
  time_ns = static_cast<std::int64_t>(static_cast<std::uint64_t>(time_ns) + period_ns);
  return sample;
}

}  // namespace tr::wire
