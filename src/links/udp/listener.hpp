#pragma once

#include "links/udp/session.hpp"

namespace tr::links::udp {

/// Mounts each sender as a peer of its own: p0, p1, ... No name is used twice. When it is full, a
/// new sender takes the place of the oldest whose address is not verified.
class listener_t final : public endpoint_t, receiver_t, session_owner_t, os::watch_t {
 public:
  listener_t(context_t& context, net::rights_t rights, bool is_group) noexcept
      : context_(context), rights_(rights), is_group_(is_group) {}

  void start() noexcept override;
  void close() noexcept override;

  /// The kind binds as many as it needs.
  std::array<socket_t, addresses_t::kMost> sockets;

 private:
  void on_datagrams(const route_t& route, bundle_t bundle) noexcept override;
  void on_verified(session_t& session) noexcept override;
  void on_closed(session_t& session, const char* cause) noexcept override;
  void on_timer() noexcept override;
  void on_round_end() noexcept override;

  session_t* admit(const route_t& route, bytes_t datagram, std::uint64_t superseded) noexcept;
  [[nodiscard]] bool make_room() noexcept;
  [[nodiscard]] result_t<net::peer_ref_t> mount_peer(const route_t& route) noexcept;
  void note_refusal(const char* cause) noexcept;

  context_t& context_;
  net::rights_t rights_;
  bool is_group_;
  mem::list_t<session_t> sessions_;
  mem::list_t<session_t, unverified_tag_t> unverified_;
  mem::index_t<session_t> by_route_;
  std::int64_t next_warning_ = 0;
};

}  // namespace tr::links::udp
