#pragma once

#include "links/stream/acceptor.hpp"
#include "links/stream/connection.hpp"

namespace tr::links {

/// Mounts each client of its sockets as a peer of its own: p0, p1, ... No name is used twice.
class listener_t final : public endpoint_t, connection_owner_t, os::watch_t {
 public:
  listener_t(context_t& context, net::rights_t rights) noexcept
      : context_(context), rights_(rights) {}

  void start() noexcept override;
  void close() noexcept override;

  /// The kind binds as many as it needs.
  std::array<acceptor_t, addresses_t::kMost> acceptors;
  /// Runs when it closes, to remove whatever binding left behind.
  void (*clean_up)(const url_t& url) noexcept = nullptr;

 private:
  void on_accepted(os::descriptor_t& socket) noexcept;
  void on_closed(connection_t& connection, const char* cause) noexcept override;
  void on_round_end() noexcept override;

  context_t& context_;
  net::rights_t rights_;
  mem::list_t<connection_t> clients_;
  std::uint32_t client_count_ = 0;
  std::uint64_t names_used_ = 0;
};

}  // namespace tr::links
