#pragma once

#include "links/can/station.hpp"

namespace tr::links::can {

/// Mounts each node that it hears as a peer of its own: n5 for number 5.
class listener_t final : public endpoint_t, session_host_t, session_owner_t, os::watch_t {
 public:
  listener_t(station_t& station, net::rights_t rights) noexcept
      : station_(station), context_(station.context), rights_(rights) {}

  void start() noexcept override { context_.loop.schedule(*this, 0); }
  void close() noexcept override;

 private:
  session_t* admit(number_t node) noexcept override;
  void on_closed(session_t& session, const char* cause) noexcept override;
  void on_timer() noexcept override;
  void on_round_end() noexcept override { mem::destroy(context_.router.source(), this); }

  [[nodiscard]] result_t<net::peer_ref_t> mount_peer(number_t node) noexcept;

  station_t& station_;
  context_t& context_;
  net::rights_t rights_;
  std::size_t peer_count_ = 0;
};

}  // namespace tr::links::can
