#pragma once

#include <tracer/net/serial_link.hpp>

#include "links/redial.hpp"

namespace tr::links::serial {

/// Carries a serial link's packets on a device, and opens that again whenever it goes away. The
/// line is the same from both ends: listening only makes each session a peer of its own.
class line_t final : public endpoint_t, net::serial_link_t, os::watch_t {
 public:
  line_t(context_t& context, std::uint32_t baud, bool listens) noexcept;

  /// False without memory. `port` is the device, if it has been opened already.
  [[nodiscard]] bool prepare(os::descriptor_t port) noexcept;

  void start() noexcept override;
  void close() noexcept override;
  [[nodiscard]] os::message_t last_fault() noexcept override { return redial_.last_fault(); }

 private:
  [[nodiscard]] net::peer_t* on_found() noexcept override;
  void on_lost(const char* cause) noexcept override;
  void on_work() noexcept override;
  void on_ready(std::uint32_t events) noexcept override;
  void on_timer() noexcept override;
  void on_round_end() noexcept override;

  void plug_in() noexcept;
  void unplug(const char* cause) noexcept;
  void back_off(const char* cause) noexcept;
  void write_packets() noexcept;

  context_t& context_;
  const std::uint32_t baud_;
  const bool listens_;
  os::descriptor_t port_;
  std::uint32_t watched_events_ = 0;
  std::array<std::byte, 16 * kMostPacketBytes> packets_{};
  bytes_t unwritten_;
  std::size_t bytes_without_session_ = 0;
  redial_t redial_;
  bool closing_ = false;
  std::atomic<bool> has_work_{false};
};

}  // namespace tr::links::serial
