#pragma once

#include "links/can/transmitter.hpp"
#include "links/endpoint.hpp"

namespace tr::links::can {

class session_t;
class station_t;

inline constexpr std::int64_t kGreetEvery = os::kSecond;

/// Hears from its sessions, in a round.
class session_owner_t {
 public:
  /// A session that was not attached has been answered.
  virtual void on_answered(session_t& /*session*/) noexcept {}
  /// The router has been told. The session lasts until the end of the round.
  virtual void on_closed(session_t& session, const char* cause) noexcept = 0;

 protected:
  ~session_owner_t() = default;
};

class session_host_t {
 public:
  /// Opens a session with a node that has been heard, or gives null.
  virtual session_t* admit(number_t node) noexcept = 0;

 protected:
  ~session_host_t() = default;
};

/// What stands for a connection: the frames exchanged with one number, for as long as one and the
/// same node has it. All but the calls of `link_t` run in a round.
///
/// Tracer nodes greet each other before they ask anything, which shows a restart. A plain node
/// does not, and its silence ends nothing: it is only out of reach until it is heard again.
class session_t final : public net::link_t, public mem::list_node_t<>, os::watch_t {
 public:
  session_t(station_t& station, number_t node, session_owner_t& owner, net::peer_t& peer) noexcept;

  static void describe_peer(const settings_t& settings, net::peer_traits_t& traits) noexcept;

  [[nodiscard]] bytes_t index_key() const noexcept { return mem::key_bytes(node_); }
  [[nodiscard]] net::peer_t& peer() const noexcept { return *peer_; }
  [[nodiscard]] bool is_attached() const noexcept { return is_attached_; }
  [[nodiscard]] bool is_dialled() const noexcept {
    return peer_->kind == net::peer_t::kind_t::dialled;
  }

  void attach() noexcept;
  /// Greets the node, and with `probes` asks something that a plain one would answer too.
  void call(bool probes) noexcept;
  /// Says goodbye behind what is queued.
  void hang_up(const char* cause) noexcept { end(cause, true); }
  void close(const char* cause) noexcept { end(cause, false); }
  /// The node is out of reach.
  void lapse(const char* cause) noexcept;

  void on_heard() noexcept;
  /// False if the greeting is for the session that follows this one.
  [[nodiscard]] bool on_greeting(greeting_t greeting) noexcept;
  void on_frame(graph::value_t& block) noexcept;
  void tick(std::int64_t stuck_for) noexcept;
  /// Does what the sending side has left for the receiving thread.
  void attend() noexcept;

  void send(const net::frame_t& frame) noexcept override;
  void abort(const char* cause) noexcept override;
  [[nodiscard]] std::size_t queued() const noexcept override;
  [[nodiscard]] std::uint64_t accepted() const noexcept override;
  [[nodiscard]] std::uint64_t arrived() const noexcept override;

 private:
  void on_round_end() noexcept override;
  void end(const char* cause, bool still_sends) noexcept;
  void greet() noexcept;
  void set_quiet(bool is_quiet) noexcept;
  void want_attention() noexcept;

  station_t& station_;
  context_t& context_;
  session_owner_t& owner_;
  const net::peer_ref_t peer_;
  const number_t node_;
  std::int64_t last_heard_;
  std::int64_t last_call_;
  bool is_attached_ = false;
  bool is_closed_ = false;
  transmitter_t::account_t account_;  ///< the transmitter's
  std::atomic<bool> wants_attention_{false};

  // Changed under the peer's guard.
  net::can::acquaintance_t acquaintance_;
  std::atomic<bool> has_greeted_{false};
  const char* abort_cause_ = nullptr;
  bool is_quiet_ = false;
  bool has_dropped_ = false;  ///< a frame, unknown to any flush so far
};

}  // namespace tr::links::can
