#pragma once

#include "links/redial.hpp"
#include "links/stream/lookup.hpp"
#include "links/udp/session.hpp"

namespace tr::links::udp {

/// Keeps a session with one peer: looks it up, says hello to each address in turn until one
/// answers, and starts again with backoff. A group is up as soon as there is a route to it.
class dialler_t final : public endpoint_t, receiver_t, session_owner_t, os::watch_t {
 public:
  dialler_t(context_t& context, bool is_group, const group_options_t& options) noexcept;

  void start() noexcept override;
  void close() noexcept override;
  [[nodiscard]] os::message_t last_fault() noexcept override { return redial_.last_fault(); }
  void describe_peer(net::peer_traits_t& traits) const noexcept override;

 private:
  void on_datagrams(const route_t& route, bundle_t bundle) noexcept override;
  void on_error(int error) noexcept override;
  void on_verified(session_t& session) noexcept override;
  void on_failing() noexcept override;
  void on_closed(session_t& session, const char* cause) noexcept override;
  void on_timer() noexcept override;
  void on_round_end() noexcept override;

  void look_up() noexcept;
  void try_next_address() noexcept;
  void say_hello() noexcept;
  void on_attempt_failed(const char* cause) noexcept;
  void back_off(const char* cause) noexcept;
  void wake_in(std::int64_t time) noexcept;

  context_t& context_;
  const bool is_group_;
  const group_options_t options_;
  address_search_t search_;
  redial_t redial_;
  socket_t socket_;
  session_t* session_ = nullptr;
  std::uint64_t superseded_ = 0;
  std::int64_t began_ = 0;  ///< the present attempt
  bool closing_ = false;
};

}  // namespace tr::links::udp
