#pragma once

#include <tracer/wire/crc.hpp>
#include <tracer/wire/cursor.hpp>
#include <tracer/wire/header.hpp>
#include <tracer/wire/status.hpp>

// The rules for one TLV, in the order in which the protocol applies them.
namespace tr::wire {

/// Reads the header at `offset`, without asking whether the body is there.
template <class Cursor>
TRACER_HOT inline status_t peek_header(Cursor& cursor, std::size_t offset, std::size_t available,
                                       header_t& out) noexcept {
  constexpr std::size_t kRefBytes = 8;
  constexpr std::size_t kMaxRefs = 255;
  if (available < kMinHeaderBytes) return status_t::frame_truncated;
  const auto word = cursor.template read<std::uint32_t>(offset);
  out = {static_cast<type_t>(word & 0xFF), static_cast<std::uint8_t>(word >> 8), word >> 16};
  if (out.type == type_t{} || out.has(opt::kReserved)) return status_t::frame_invalid;
  if (out.has(opt::kLongLength)) [[unlikely]] {
    if (available < kMaxHeaderBytes) return status_t::frame_truncated;
    out.length = cursor.template read<std::uint32_t>(offset + 2);
  }
  if (out.type == type_t::path_ref || out.type == type_t::path_ref_reverse) [[unlikely]] {
    if (out.has(opt::kStructured | opt::kLongLength) || out.length % kRefBytes != 0 ||
        out.length > kRefBytes * kMaxRefs) {
      return status_t::frame_invalid;
    }
  }
  return status_t::ok;
}

template <class Cursor>
[[gnu::noinline]] bool crc_matches(Cursor cursor, std::size_t offset, header_t header) noexcept {
  const std::size_t body = offset + header.size();
  const std::size_t covered = header.length + header.timestamp_size();
  if (header.has(opt::kShortCrc)) {
    std::uint16_t crc = crc16({});
    cursor.walk(body, covered, [&](bytes_t piece) { crc = crc16(piece, crc); });
    return crc == cursor.template read<std::uint16_t>(body + covered);
  }
  std::uint32_t crc = 0;
  cursor.walk(body, covered, [&](bytes_t piece) { crc = crc32c(piece, crc); });
  return crc == cursor.template read<std::uint32_t>(body + covered);
}

/// Checks the header, extent and CRC of the TLV at `offset`, but not its children.
template <class Cursor>
TRACER_HOT inline status_t read_header(Cursor& cursor, std::size_t offset, std::size_t available,
                                       header_t& out) noexcept {
  if (const status_t status = peek_header(cursor, offset, available, out); failed(status)) {
    return status;
  }
  if (out.total_size() > available) return status_t::frame_truncated;
  if (out.has(opt::kCrc) && !crc_matches(cursor, offset, out)) return status_t::crc_fail;
  return status_t::ok;
}

/// Checks that the bytes are exactly one TLV, with its CRC, but not its children: all that a frame
/// needs on arrival, if each child is checked where it is read.
result_t<header_t> check_ingress(bytes_t frame) noexcept;
result_t<header_t> check_ingress(const view::rope_t& frame) noexcept;

/// Checks that the bytes are exactly one TLV, at every depth, without recursion. Nesting is bounded
/// by what `source` gives and by `budget` bytes of it.
inline constexpr std::size_t kDefaultDecodeBudget = std::size_t{4} << 20;
status_t check_tree(bytes_t frame, mem::block_source_t& source,
                    std::size_t budget = kDefaultDecodeBudget) noexcept;
status_t check_tree(const view::rope_t& frame, mem::block_source_t& source,
                    std::size_t budget = kDefaultDecodeBudget) noexcept;

}  // namespace tr::wire
