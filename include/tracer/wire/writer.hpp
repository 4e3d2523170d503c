#pragma once

#include <tracer/mem/vector.hpp>
#include <tracer/wire/header.hpp>
#include <tracer/wire/status.hpp>

namespace tr::wire {

/// Writes a TLV with exactly this header, and the trailer that it announces.
void write_tlv(std::byte* to, header_t header, bytes_t body, bytes_t timestamp = {}) noexcept;

/// Writes `header` at `start`, where kMinHeaderBytes were left before the body. If it is longer,
/// the body moves along, into room that the caller has made.
void write_late_header(std::byte* start, header_t header) noexcept;

/// Builds TLVs in one growing buffer. After a failure it ignores the rest, so check once, at the
/// end.
class writer_t {
 public:
  explicit writer_t(mem::block_source_t& source, std::size_t limit = mem::kMaxBlockBytes) noexcept
      : buffer_(source), limit_(limit) {}

  /// False once memory ran out or the limit was passed.
  [[nodiscard]] bool ok() const noexcept { return ok_; }
  [[nodiscard]] mut_bytes_t bytes() const noexcept { return {buffer_.data(), buffer_.size()}; }
  void fail() noexcept { ok_ = false; }
  void clear() noexcept {
    buffer_.truncate(0);
    ok_ = true;
  }

  void truncate(std::size_t size) noexcept { buffer_.truncate(size); }

  /// `size` more bytes to fill, or null.
  std::byte* extend(std::size_t size) noexcept;
  void raw(bytes_t bytes) noexcept;

  /// A TLV with exactly this header, and the trailer that it announces.
  void tlv(header_t header, bytes_t body, bytes_t timestamp = {}) noexcept;
  /// The same for a header that announces none, as a stored value's does.
  void bare(header_t header, bytes_t body) noexcept;
  void opaque(type_t type, bytes_t body) noexcept { bare(header_t::of(type, body.size()), body); }
  void name(std::string_view text) noexcept { opaque(type_t::name, as_bytes(text)); }

  template <std::integral T>
  void number(T number) noexcept {
    opaque(type_t::value, std::as_bytes(std::span(&number, 1)));
  }
  template <std::integral T>
  void pair(std::string_view key, T value) noexcept {
    name(key);
    number(value);
  }

  /// A structured TLV whose children are whatever `children` writes.
  template <class Children>
  void nest(type_t type, Children children) noexcept {
    const std::size_t start = buffer_.size();
    extend(kMinHeaderBytes);
    children();
    close(type, start);
  }

  /// STATUS{ERROR{code}}.
  void error(status_t status) noexcept;

 private:
  void close(type_t type, std::size_t start) noexcept;

  mem::vector_t<std::byte> buffer_;
  std::size_t limit_;
  bool ok_ = true;
};

}  // namespace tr::wire
