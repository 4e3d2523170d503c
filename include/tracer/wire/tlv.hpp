#pragma once

#include <optional>
#include <tracer/wire/grammar.hpp>

namespace tr::wire {

/// One TLV in place. It borrows the bytes it was read from; a default one stands for "absent".
struct tlv_t {
  header_t header{};
  const std::byte* start = nullptr;

  explicit operator bool() const noexcept { return header.type != type_t{}; }
  [[nodiscard]] bool is(type_t type) const noexcept { return header.type == type; }
  [[nodiscard]] bool is_structured() const noexcept { return header.has(opt::kStructured); }
  [[nodiscard]] bytes_t body() const noexcept {
    return *this ? bytes_t(start + header.size(), header.length) : bytes_t();
  }
  [[nodiscard]] bytes_t whole() const noexcept { return {start, header.total_size()}; }
  [[nodiscard]] bytes_t timestamp() const noexcept {
    return {start + header.size() + header.length, header.timestamp_size()};
  }

  /// The number in a VALUE of exactly this width.
  template <std::integral T>
  [[nodiscard]] std::optional<T> number() const noexcept {
    if (!is(type_t::value) || header.length != sizeof(T)) return std::nullopt;
    return load<T>(body().data());
  }
};

/// Steps over TLVs that lie back to back, checking each one's header, extent and CRC.
class reader_t {
 public:
  explicit reader_t(bytes_t bytes) noexcept : rest_(bytes) {}
  /// The children of `parent`; an opaque TLV has none.
  explicit reader_t(const tlv_t& parent) noexcept
      : rest_(parent.is_structured() ? parent.body() : bytes_t()) {}

  /// The next TLV; absent at the end, or at a fault, which `status` then gives.
  TRACER_HOT tlv_t next() noexcept {
    if (rest_.empty()) return {};
    flat_cursor_t cursor(rest_);
    tlv_t tlv{.start = rest_.data()};
    status_ = read_header(cursor, 0, rest_.size(), tlv.header);
    if (failed(status_)) [[unlikely]] {
      rest_ = {};
      return {};
    }
    rest_ = rest_.subspan(tlv.header.total_size());
    return tlv;
  }

  [[nodiscard]] bytes_t rest() const noexcept { return rest_; }
  [[nodiscard]] status_t status() const noexcept { return status_; }

 private:
  bytes_t rest_;
  status_t status_ = status_t::ok;
};

/// The first child of `parent` with this type.
tlv_t find_child(const tlv_t& parent, type_t type) noexcept;

/// The last value for `key` among the pairs in `parent` that has this type and, if given, width.
tlv_t find_pair(const tlv_t& parent, std::string_view key, type_t type,
                std::optional<std::size_t> width = std::nullopt) noexcept;
/// The same among the rest of `children`, whose status then tells a fault from absence.
tlv_t find_pair(reader_t& children, std::string_view key, type_t type,
                std::optional<std::size_t> width = std::nullopt) noexcept;

/// Copies the last VALUE for `key` that is as wide as `out`. False, leaving `out`, if there is
/// none.
bool read_value(const tlv_t& parent, std::string_view key, mut_bytes_t out) noexcept;

template <std::integral T>
bool read_number(const tlv_t& parent, std::string_view key, T& out) noexcept {
  return read_value(parent, key, std::as_writable_bytes(std::span(&out, 1)));
}

template <std::integral T>
std::optional<T> find_number(const tlv_t& parent, std::string_view key) noexcept {
  T number{};
  return read_number(parent, key, number) ? std::optional(number) : std::nullopt;
}

/// The failure that a STATUS, or a bare ERROR, names.
status_t read_error(const tlv_t& payload) noexcept;

}  // namespace tr::wire
