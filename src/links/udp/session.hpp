#pragma once

#include "links/burst_detector.hpp"
#include "links/endpoint.hpp"
#include "links/udp/probe.hpp"
#include "links/udp/queue.hpp"

namespace tr::links::udp {

class session_t;
struct unverified_tag_t;

/// How often a session's owner calls `tick`.
inline constexpr std::int64_t kTick = os::kSecond / 2;

/// Hears from its sessions, in a round.
class session_owner_t {
 public:
  /// The other end has answered for the first time.
  virtual void on_verified(session_t& session) noexcept = 0;
  /// The session is about to close for a failure of its own.
  virtual void on_failing() noexcept {}
  /// The router has been told. The session lasts until the end of the round.
  virtual void on_closed(session_t& session, const char* cause) noexcept = 0;

 protected:
  ~session_owner_t() = default;
};

/// What stands for a connection: the frames exchanged with one address, for as long as one and the
/// same node answers there.
///
/// Each end probes the other with a random number. The answer shows that the address is the
/// sender's own and that it is still there; another number shows that it has restarted. Until the
/// first answer, the session is congested and sends at most three times what it has received.
///
/// Frames for a Tracer node are numbered on from its probes' number. It drops those that are late,
/// repeated or meant for another session, so nothing that crosses the link is done twice.
class session_t final : public net::link_t,
                        public os::watch_t,
                        public mem::list_node_t<>,
                        public mem::list_node_t<unverified_tag_t> {
 public:
  enum class role_t : std::uint8_t { dialler, listener, group_sender, group_member };

  /// Null, with `errno` set, on failure. `superseded` is the number of an earlier session at the
  /// other end, whose probes may still arrive. All but the calls of `link_t` run in a round.
  static session_t* open(context_t& context, session_owner_t& owner, const route_t& route,
                         role_t role, std::uint64_t superseded) noexcept;
  session_t(context_t& context, session_owner_t& owner, const route_t& route, role_t role) noexcept;

  void attach(net::peer_t& peer) noexcept;
  /// Takes datagrams off `bundle` until it is empty or the session has closed.
  void receive(bundle_t& bundle) noexcept;
  void probe() noexcept;
  void tick() noexcept;
  void close(const char* cause) noexcept;

  [[nodiscard]] net::peer_t* peer() const noexcept { return peer_.get(); }
  [[nodiscard]] std::uint64_t superseded() const noexcept { return superseded_; }
  [[nodiscard]] bytes_t index_key() const noexcept { return mem::key_bytes(route_); }

  void send(const net::frame_t& frame) noexcept override;
  void abort(const char* cause) noexcept override;
  [[nodiscard]] std::size_t queued() const noexcept override { return queue_.size(); }
  [[nodiscard]] std::uint64_t accepted() const noexcept override { return accepted_; }
  [[nodiscard]] std::uint64_t arrived() const noexcept override { return written_; }

 private:
  enum class pace_t : std::uint8_t {
    rationed,  ///< the address is not verified
    idle,
    batching,
    blocked,  ///< the socket is full
    broken,
  };

  /// What a datagram takes on an IPv4 network.
  static constexpr std::size_t cost_of(std::size_t datagram) noexcept { return datagram + 28; }

  static constexpr std::uint64_t kNumberStep = 0x100;
  /// Never 0, and too far from the top to wrap.
  static constexpr std::uint64_t first_number(std::uint64_t session) noexcept {
    return ((session >> 10U) | 1U) * kNumberStep;
  }

  void on_timer() noexcept override;
  void on_round_end() noexcept override;
  /// The frame in a datagram; nothing if it is to be dropped.
  [[nodiscard]] bytes_t unwrap(bytes_t datagram) noexcept;
  [[nodiscard]] bool admits(bytes_t frame) noexcept;
  /// False if it belongs to the session that follows this one.
  [[nodiscard]] bool on_probe(const probe_t& probe) noexcept;
  void on_answer(const probe_t& answer) noexcept;
  [[nodiscard]] bool is_holding_back() noexcept;
  [[nodiscard]] bool is_rationed() const noexcept {
    return role_ == role_t::listener && !verified_;
  }

  void start_numbering() noexcept;
  void earn(std::size_t datagram) noexcept;
  void send_now(const probe_t& probe) noexcept;
  void end_rationing() noexcept;
  void stop_sending() noexcept;

  // With the peer's guard held.
  void send_when_idle() noexcept;
  void send_ration() noexcept;
  void write_out(std::size_t count) noexcept;
  void on_pace_timer() noexcept;

  context_t& context_;
  session_owner_t& owner_;
  const route_t route_;
  const role_t role_;
  net::peer_ref_t peer_;
  std::uint64_t number_ = 0;
  std::uint64_t peer_number_ = 0;  ///< 0 for a plain v1 node, which sends no probes
  std::uint64_t superseded_ = 0;
  std::uint64_t last_received_ = 0;
  std::int64_t silence_ = 0;
  std::int64_t held_for_ = 0;
  std::int64_t last_probe_ = 0;
  bool verified_ = false;
  bool closed_ = false;

  // Under the peer's guard.
  queue_t queue_;
  pace_t pace_;
  std::uint64_t last_sent_ = 0;  ///< 0 while frames are not numbered
  std::size_t ration_ = 0;
  std::uint64_t accepted_ = 0;
  std::uint64_t written_ = 0;
  std::uint64_t accepted_at_timer_ = 0;
  std::uint64_t last_round_ = 0;
  burst_detector_t burst_;
  std::atomic<const char*> abort_cause_{nullptr};
};

}  // namespace tr::links::udp
