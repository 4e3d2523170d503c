#pragma once

#include <tracer/wire/tlv.hpp>
#include <tracer/wire/writer.hpp>

namespace tr::net {

inline constexpr std::string_view kReportField = "report";

/// One line of a report, borrowing its bytes. `tracer_record_t` explains the members.
struct record_t {
  /// Kinds, and the bits of what to ask for.
  enum kind_t : std::uint8_t {
    kNode = 0x00,
    kVertex = 0x01,
    kLink = 0x02,
    kSubscription = 0x04,
    kFeed = 0x08,
    kValues = 0x10,
    kAll = 0x1F,
    kShallow = 0x20,
  };

  /// Nothing unless it is a record whose paths are well formed.
  [[nodiscard]] static std::optional<record_t> read(const wire::tlv_t& settings) noexcept;
  void write(wire::writer_t& out) const noexcept;

  std::uint64_t kind = kNode;
  status_t status = status_t::ok;
  bytes_t path{};
  bytes_t peer{};
  bytes_t transport{};
  bytes_t address{};
  bytes_t subject{};
  bytes_t rights{};
  bytes_t fault{};
  std::uint64_t state = 0;
  std::uint64_t published = 0;
  std::uint64_t subscribers = 0;
  std::uint64_t delivered = 0;
  std::uint64_t received = 0;
  std::uint64_t lost = 0;
  std::uint64_t backlog = 0;
  std::uint64_t backlog_bytes = 0;
  std::uint64_t bytes_sent = 0;
  std::uint64_t bytes_received = 0;
  std::uint64_t redials = 0;
  std::uint64_t refused = 0;
  std::uint64_t value_type = 0;
  std::uint64_t value_len = 0;
  bytes_t value{};
};

}  // namespace tr::net
