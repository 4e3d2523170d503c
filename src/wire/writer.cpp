#include <tracer/wire/crc.hpp>
#include <tracer/wire/writer.hpp>

namespace tr::wire {

void write_tlv(std::byte* to, header_t header, bytes_t body, bytes_t timestamp) noexcept {
  std::byte* start = header.write(to);
  std::byte* end = copy_bytes(copy_bytes(start, body), timestamp);
  if (!header.has(opt::kCrc)) return;
  if (header.has(opt::kShortCrc)) {
    store(end, crc16({start, end}));
  } else {
    store(end, crc32c({start, end}));
  }
}

void write_late_header(std::byte* start, header_t header) noexcept {
  if (header.size() != kMinHeaderBytes) {
    std::memmove(start + header.size(), start + kMinHeaderBytes, header.length);
  }
  header.write(start);
}

std::byte* writer_t::extend(std::size_t size) noexcept {
  ok_ = ok_ && size <= limit_ - buffer_.size() && buffer_.reserve_more(size);
  return ok_ ? buffer_.extend(size) : nullptr;
}

void writer_t::raw(bytes_t bytes) noexcept {
  if (std::byte* to = extend(bytes.size())) copy_bytes(to, bytes);
}

void writer_t::tlv(header_t header, bytes_t body, bytes_t timestamp) noexcept {
  // As when a value could not be gathered.
  if (body.size() != header.length) fail();
  std::byte* to = extend(header.size() + body.size() + timestamp.size() + header.crc_size());
  if (to) write_tlv(to, header, body, timestamp);
}

void writer_t::bare(header_t header, bytes_t body) noexcept {
  if (body.size() != header.length) fail();
  if (std::byte* to = extend(header.size() + body.size())) copy_bytes(header.write(to), body);
}

void writer_t::error(status_t status) noexcept {
  const auto code = static_cast<std::uint16_t>(-static_cast<std::int32_t>(status));
  nest(type_t::status, [&] { nest(type_t::error, [&] { number(code); }); });
}

void writer_t::close(type_t type, std::size_t start) noexcept {
  if (!ok_) return;
  const std::size_t body = start + kMinHeaderBytes;
  const header_t header = header_t::of(type, buffer_.size() - body, opt::kStructured);
  if (extend(header.size() - kMinHeaderBytes)) write_late_header(&buffer_[start], header);
}

}  // namespace tr::wire
