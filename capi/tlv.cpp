#include <tracer/wire/batch.hpp>
#include <tracer/wire/writer.hpp>

#include "support.hpp"

using namespace tr;
using namespace tr::capi;
using wire::header_t;
using wire::kMinHeaderBytes;
using wire::type_t;

namespace {

bytes_t to_bytes(tracer_span_t span) noexcept {
  return {static_cast<const std::byte*>(span.data), span.len};
}

tracer_span_t to_span(bytes_t bytes) noexcept { return {bytes.data(), bytes.size()}; }

bool is_null(tracer_span_t span) noexcept { return !span.data && span.len != 0; }

tracer_tlv_t to_tlv(header_t header, bytes_t body) noexcept {
  return {static_cast<uint8_t>(header.type), header.has(wire::opt::kStructured), to_span(body)};
}

tracer_status_t malformed(status_t status) noexcept {
  return to_c(fail(status, "a malformed TLV: %s", status_name(status)));
}

/// The caller's buffer. It keeps the first failure and ignores what follows.
class buffer_t {
 public:
  /// Until its end, a structured TLV has a reserved bit set, so one left open is never taken for
  /// whole, and its length says whether it is a BATCH with offsets.
  static constexpr std::uint8_t kOpen = wire::opt::kStructured | wire::opt::kReserved;

  explicit buffer_t(tracer_tlv_writer_t& writer) noexcept : writer_(writer) {
    if (!writer.data && writer.capacity != 0) refuse("the writer has a capacity but no data");
    if (writer.len > writer.capacity) refuse("the writer's len is past its capacity");
  }

  void refuse(const char* why) noexcept {
    if (ok()) writer_.status = to_c(fail(status_t::invalid_argument, "%s", why));
  }

  void opaque(type_t type, bytes_t body) noexcept {
    const header_t header = header_t::of(type, body.size());
    if (!fits_a_length(body.size()) || !is_legal(header)) return;
    if (std::byte* to = extend(header.total_size())) wire::write_tlv(to, header, body);
  }

  std::size_t begin(type_t type, bool has_offsets = false) noexcept {
    const std::size_t start = writer_.len;
    if (!is_legal(header_t::of(type, 0, wire::opt::kStructured))) return start;
    if (std::byte* to = extend(kMinHeaderBytes)) header_t{type, kOpen, has_offsets}.write(to);
    return start;
  }

  void end(std::size_t opened) noexcept {
    if (!ok()) return;
    if (opened > writer_.len || writer_.len - opened < kMinHeaderBytes ||
        data()[opened + 1] != std::byte{kOpen}) {
      refuse("tracer_tlv_end was given no TLV that is open");
      return;
    }
    std::byte* start = data() + opened;
    const bytes_t body(start + kMinHeaderBytes, data() + writer_.len);
    if (wire::load<std::uint16_t>(start + 2) != 0 && !wire::batch_reader_t::open(body, 0)) {
      refuse("a BATCH needs one sample for each offset, at a time below 2^63");
    }
    const header_t header =
        header_t::of(static_cast<type_t>(*start), body.size(), wire::opt::kStructured);
    if (fits_a_length(body.size()) && extend(header.size() - kMinHeaderBytes)) {
      wire::write_late_header(start, header);
    }
  }

 private:
  [[nodiscard]] bool ok() const noexcept { return writer_.status == TRACER_OK; }
  [[nodiscard]] std::byte* data() const noexcept { return static_cast<std::byte*>(writer_.data); }

  bool fits_a_length(std::size_t size) noexcept {
    if (ok() && !std::in_range<std::uint32_t>(size)) {
      writer_.status = to_c(fail(status_t::too_large, "a TLV's body must be under 4 GiB"));
    }
    return ok();
  }

  bool is_legal(header_t header) noexcept {
    std::array<std::byte, wire::kMaxHeaderBytes> written{};
    header.write(written.data());
    wire::flat_cursor_t cursor(written);
    if (failed(wire::peek_header(cursor, 0, written.size(), header))) {
      refuse("a TLV's type cannot be 0, and 0x14 and 0x15 hold only lists of references");
    }
    return ok();
  }

  std::byte* extend(std::uint64_t size) noexcept {
    if (ok() && size > writer_.capacity - writer_.len) {
      writer_.status = to_c(fail(
          status_t::too_large, "the TLVs do not fit in the writer's %zu bytes", writer_.capacity));
    }
    if (!ok()) return nullptr;
    return data() + std::exchange(writer_.len, writer_.len + static_cast<std::size_t>(size));
  }

  tracer_tlv_writer_t& writer_;
};

}  // namespace

tracer_tlv_t tracer_value_tlv(const tracer_value_t* value) {
  return value ? to_tlv(from_c(value).header(), from_c(value).payload()) : tracer_tlv_t{};
}

tracer_status_t tracer_tlv_next(tracer_span_t* rest, tracer_tlv_t* out) {
  if (out) *out = {};
  if (!rest || !out || is_null(*rest)) return null_argument(__func__);
  wire::reader_t reader(to_bytes(*rest));
  const wire::tlv_t tlv = reader.next();
  if (failed(reader.status())) return malformed(reader.status());
  if (!tlv) return to_c(fail(status_t::not_found, "there are no more TLVs"));
  *out = to_tlv(tlv.header, tlv.body());
  *rest = to_span(reader.rest());
  return TRACER_OK;
}

tracer_status_t tracer_tlv_find(const tracer_tlv_t* pairs, const char* key, uint8_t type,
                                tracer_tlv_t* out) {
  // A copy, since `out` may be `pairs` when a caller descends.
  const tracer_tlv_t parent = pairs ? *pairs : tracer_tlv_t{};
  if (out) *out = {};
  if (!pairs || !key || !out || is_null(parent.body)) return null_argument(__func__);
  if (!parent.structured) {
    return to_c(fail(status_t::type_mismatch, "an opaque TLV holds no pairs"));
  }
  wire::reader_t children(to_bytes(parent.body));
  const wire::tlv_t found = wire::find_pair(children, key, static_cast<type_t>(type));
  if (failed(children.status())) return malformed(children.status());
  if (!found) {
    return to_c(fail(status_t::not_found, "no \"%.200s\" of type 0x%02X", key, type));
  }
  *out = to_tlv(found.header, found.body());
  return TRACER_OK;
}

void tracer_tlv_put(tracer_tlv_writer_t* writer, uint8_t type, const void* body, size_t len) {
  if (!writer) return;
  buffer_t buffer(*writer);
  if (is_null({body, len})) {
    buffer.refuse("tracer_tlv_put was given a NULL body");
  } else {
    buffer.opaque(static_cast<type_t>(type), to_bytes({body, len}));
  }
}

size_t tracer_tlv_begin(tracer_tlv_writer_t* writer, uint8_t type) {
  return writer ? buffer_t(*writer).begin(static_cast<type_t>(type)) : 0;
}

void tracer_tlv_end(tracer_tlv_writer_t* writer, size_t opened) {
  if (writer) buffer_t(*writer).end(opened);
}

size_t tracer_batch_begin(tracer_tlv_writer_t* writer, int64_t base_ns, const int32_t* offsets_ns,
                          size_t count) {
  if (!writer) return 0;
  buffer_t buffer(*writer);
  if (base_ns < 0) buffer.refuse("a BATCH cannot start before the Unix epoch");
  std::optional<std::span<const int32_t>> offsets;
  // Any count that is cut here is still too large, and no longer wraps when it is made bytes.
  if (offsets_ns) offsets.emplace(offsets_ns, std::min(count, SIZE_MAX / sizeof *offsets_ns));
  const std::size_t opened = buffer.begin(type_t::batch, offsets.has_value());
  wire::write_batch_times(buffer, static_cast<std::uint64_t>(base_ns), offsets);
  return opened;
}

tracer_status_t tracer_batch_open(const tracer_tlv_t* batch, uint64_t period_ns,
                                  tracer_batch_t* out) {
  if (out) *out = {};
  if (!batch || !out || is_null(batch->body)) return null_argument(__func__);
  if (batch->type != TRACER_TLV_BATCH || !batch->structured) {
    return to_c(fail(status_t::type_mismatch, "the TLV is not a structured BATCH"));
  }
  const auto reader = wire::batch_reader_t::open(to_bytes(batch->body), period_ns);
  if (!reader && reader.error() != status_t::type_mismatch) return malformed(reader.error());
  if (!reader) {
    return to_c(fail(reader.error(), "a BATCH needs an 8-byte TIME, %stimes below 2^63",
                     period_ns == 0 ? "an offset for each sample, and " : "and "));
  }
  *out = {to_span(reader->samples), to_span(reader->offsets), reader->time_ns, period_ns};
  return TRACER_OK;
}

tracer_status_t tracer_batch_next(tracer_batch_t* batch, tracer_tlv_t* sample, int64_t* time_ns) {
  if (sample) *sample = {};
  if (!batch || !sample) return null_argument(__func__);
  wire::batch_reader_t reader{to_bytes(batch->samples), to_bytes(batch->offsets), batch->time_ns,
                              batch->period_ns};
  const auto [tlv, time] = reader.next();
  if (!tlv) return to_c(fail(status_t::not_found, "there are no more samples"));
  *batch = {to_span(reader.samples), to_span(reader.offsets), reader.time_ns, reader.period_ns};
  *sample = to_tlv(tlv.header, tlv.body());
  if (time_ns) *time_ns = time;
  return TRACER_OK;
}
