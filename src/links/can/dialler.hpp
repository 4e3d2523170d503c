#pragma once

#include "links/can/station.hpp"
#include "links/redial.hpp"

namespace tr::links::can {

/// Keeps a session with one node: calls it until it answers, and again whenever it is lost.
class dialler_t final : public endpoint_t, session_owner_t, os::watch_t {
 public:
  dialler_t(station_t& station, number_t peer) noexcept
      : station_(station), context_(station.context), peer_(peer) {}

  void start() noexcept override { context_.loop.schedule(*this, 0); }
  void close() noexcept override;
  [[nodiscard]] os::message_t last_fault() noexcept override { return redial_.last_fault(); }
  void describe_peer(net::peer_traits_t& traits) const noexcept override {
    session_t::describe_peer(station_.settings, traits);
  }

 private:
  void on_answered(session_t& session) noexcept override;
  void on_closed(session_t& session, const char* cause) noexcept override;
  void on_timer() noexcept override;
  void on_round_end() noexcept override { mem::destroy(context_.router.source(), this); }

  void back_off(const char* cause) noexcept;
  void wake_in(std::int64_t time) noexcept;

  station_t& station_;
  context_t& context_;
  const number_t peer_;
  redial_t redial_{context_, *this};
  session_t* session_ = nullptr;
  std::int64_t began_ = 0;
  bool is_closing_ = false;
};

}  // namespace tr::links::can
