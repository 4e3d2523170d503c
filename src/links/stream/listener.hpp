#pragma once

#include "links/stream/acceptor.hpp"
#include "links/stream/connection.hpp"

namespace tr::links {

/// Mounts each client of its sockets as a peer of its own: p0, p1, ... No name is used twice.
/// When it is full, a new client takes the place of the oldest that has never sent a frame.
class listener_t final : public endpoint_t, connection_owner_t, os::watch_t {
 public:
  listener_t(context_t& context, net::rights_t rights) noexcept
      : context_(context), rights_(rights) {}

  void start() noexcept override;
  void close() noexcept override;
  [[nodiscard]] http_slot_t* http_slot() noexcept override {
    return channels ? channels->http_slot() : nullptr;
  }

  /// The kind binds as many as it needs.
  std::array<acceptor_t, addresses_t::kMost> acceptors;
  /// Null for bare frames.
  disposed_t<channel_maker_t> channels;
  /// Runs when it closes, to remove whatever binding left behind.
  void (*clean_up)(const url_t& url) noexcept = nullptr;

 private:
  void on_accepted(os::descriptor_t& socket) noexcept;
  void on_admitted(connection_t& connection, const net::peer_traits_t& traits) noexcept override;
  [[nodiscard]] bool waits_for_last_words() const noexcept override { return true; }
  void on_exhausted() noexcept;
  bool shed_newcomer() noexcept;
  void on_refused(const char* cause) noexcept override;
  void on_closed(connection_t& connection, const char* cause) noexcept override;
  void on_round_end() noexcept override;

  context_t& context_;
  net::rights_t rights_;
  mem::list_t<connection_t> clients_;
  mem::list_t<connection_t, newcomer_tag_t> newcomers_;  ///< oldest first; some are known by now
  std::uint32_t client_count_ = 0;
  std::int64_t last_accepted_ = 0;
};

}  // namespace tr::links
