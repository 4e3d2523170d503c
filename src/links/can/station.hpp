#pragma once

#include <bitset>

#include "links/can/session.hpp"

namespace tr::links::can {

/// One number on one bus: its socket, and its sessions with other nodes. A node's slices must not
/// interleave, so its listener and diallers share this. Calls run in a round unless they say not.
class station_t final : public mem::list_node_t<>, net::can::sink_t, os::watch_t {
 public:
  /// Stands for the listener among the numbers that a station's endpoints claim.
  static constexpr number_t kAnyPeer = net::can::kLastNode + 1;

  /// Any thread. The station for these settings, held for the one endpoint that may serve `peer`.
  /// Fails naming the cause.
  static result_t<station_t*> claim(context_t& context, const settings_t& settings,
                                    number_t peer) noexcept;
  /// In a round, unless that endpoint never started.
  void release(number_t peer) noexcept;

  station_t(context_t& context, const settings_t& settings, os::descriptor_t number) noexcept;

  /// Any thread. Opens the socket, unless it is open. Otherwise `fault` says why not.
  [[nodiscard]] bool open(os::message_t& fault) noexcept;
  /// Starts receiving, and says whether the interface is there. It goes on trying by itself.
  bool start() noexcept;
  [[nodiscard]] const char* fault() const noexcept { return fault_.text(); }

  /// Null without memory. It replaces any session with that node.
  session_t* open_session(number_t node, session_owner_t& owner, net::peer_t& peer) noexcept;
  void forget(session_t& session) noexcept;
  [[nodiscard]] bool is_dialled(number_t node) noexcept;
  /// Has the sessions looked at soon. Any thread.
  void attend() noexcept { context.loop.schedule(*this, 0); }

  context_t& context;
  const settings_t settings;
  transmitter_t transmitter;
  /// Who opens sessions for nodes that have none.
  session_host_t* listener = nullptr;
  mem::list_t<session_t> sessions;

 private:
  void on_ready(std::uint32_t events) noexcept override;
  void on_timer() noexcept override;
  void on_round_end() noexcept override;
  void on_hello(number_t from, std::optional<greeting_t> greeting) noexcept override;
  void on_frame(number_t from, graph::value_t& block) noexcept override;

  session_t* session_for(number_t node) noexcept;
  void receive(int most_calls) noexcept;
  void on_arrival(const arrival_t& arrival) noexcept;
  void tick(std::int64_t stuck_for) noexcept;
  void report_losses() noexcept;
  void on_broken(int error) noexcept;
  void close_socket() noexcept;
  void finish() noexcept;

  std::bitset<kAnyPeer + 1> claims_;  ///< under the list of stations' lock
  os::descriptor_t number_;
  os::mutex_t socket_mutex_;  ///< for opening and closing it
  os::descriptor_t socket_;
  std::atomic<bool> has_started_{false};
  std::atomic<bool> is_released_{false};

  int watched_ = -1;
  os::message_t fault_;
  bool was_broken_ = false;
  net::can::receiver_t receiver_;
  mem::index_t<session_t> by_node_;
  std::int64_t next_tick_ = 0;
  std::int64_t next_hello_ = 0;
  std::uint32_t dropped_ = 0;
  bool has_overflowed_ = false;
  bool has_seen_twin_ = false;
  std::uint64_t losses_reported_ = 0;
};

}  // namespace tr::links::can
