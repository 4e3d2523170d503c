#pragma once

#include <tracer/net/cobs.hpp>
#include <tracer/net/router.hpp>

namespace tr::net {

/// A link over a line that keeps bytes in order but may lose, change or add any; docs/serial.md
/// specifies it. Within a session every frame arrives, once. It does no I/O: bytes and time go in,
/// and packets come out.
///
/// Its own calls belong to the receiving thread, which holds no guard. Callbacks run inside them.
class serial_link_t : public link_t {
 public:
  /// A packet as it is on the line. `transmit` needs room for the least, and can use the most.
  static constexpr std::size_t kLeastPacketBytes = 32;
  static constexpr std::size_t kMostPacketBytes = 254;
  static constexpr std::size_t kMaxWindow = 0x7FFF;

  struct settings_t {
    /// The bytes that the other end may have on their way here, and the length of our own queue at
    /// which values wait in their backlogs.
    std::size_t window;
    /// Takes its buffers at the start, and leaves requests unread while its queue is full, so that
    /// their replies need no more memory.
    bool is_frugal;
  };

  /// False without memory. `chance` is a random number, if there is one to be had.
  [[nodiscard]] bool start(std::uint32_t chance) noexcept;
  void receive(bytes_t bytes, instant_t now) noexcept;
  /// Ends a session that has failed or fallen silent. `transmit` does so too.
  void check(instant_t now) noexcept;
  /// Writes the next packet, if one is due, and returns its size.
  [[nodiscard]] std::size_t transmit(mut_bytes_t out, instant_t now) noexcept;
  /// After `transmit` gave nothing: when to call it again, unless bytes or `on_work` come first.
  [[nodiscard]] instant_t deadline(instant_t now) const noexcept;

  /// Ends the session, if there is one, and starts looking for the next.
  void restart(const char* cause) noexcept;
  /// Writes the packet that tells the other end that this one is leaving, and returns its size.
  [[nodiscard]] static std::size_t write_goodbye(mut_bytes_t out) noexcept;

  [[nodiscard]] bool is_up() const noexcept { return peer_ != nullptr; }

  void send(const frame_t& frame) noexcept final;
  void abort(const char* cause) noexcept final;
  [[nodiscard]] std::size_t queued() const noexcept final { return outgoing_.size() - front_; }
  [[nodiscard]] std::uint64_t accepted() const noexcept final { return arrived_ + queued(); }
  [[nodiscard]] std::uint64_t arrived() const noexcept final { return arrived_; }

 protected:
  serial_link_t(router_t& router, settings_t settings) noexcept;
  ~serial_link_t() = default;

  /// A session is starting: gives its peer, which the router keeps alive, or null to refuse it.
  [[nodiscard]] virtual peer_t* on_found() noexcept = 0;
  virtual void on_lost(const char* /*cause*/) noexcept {}
  /// There is something new for `transmit`. Any thread, with the peer's guard held.
  virtual void on_work() noexcept {}

 private:
  /// About a millisecond. It wraps.
  using tick_t = std::uint32_t;

  /// All that starts again with each session.
  struct session_t {
    std::uint16_t received = 0;
    std::uint8_t rounds = 0;
    bool owes_packet = true;
    std::uint32_t other_id = 0;  ///< 0 until a hello has been heard
    std::size_t other_max_frame = 0;
    std::size_t other_room = 0;
    std::size_t in_flight = 0;
    tick_t pause = 0;  ///< before asking what has become of our bytes
  };

  [[nodiscard]] std::size_t room() const noexcept;
  [[nodiscard]] mut_bytes_t landing() const noexcept;
  [[nodiscard]] tick_t quiet_period() const noexcept;
  void on_packet(bytes_t packet, instant_t now) noexcept;
  void on_hello(bytes_t hello) noexcept;
  void on_data(bytes_t packet, instant_t now) noexcept;
  [[nodiscard]] bool on_acknowledged(std::size_t count) noexcept;
  void deliver_frames(instant_t now) noexcept;
  void come_up() noexcept;
  [[nodiscard]] std::size_t write_data(mut_bytes_t out, bool is_due) noexcept;

  router_t& router_;
  peer_t* peer_ = nullptr;
  session_t session_;
  const settings_t settings_;
  std::uint32_t id_ = 0;
  tick_t heard_ = 0;
  tick_t spoke_ = 0;
  cobs::decoder_t decoder_;
  /// Bytes that are not yet a delivered frame. The next packet is decoded behind them.
  mem::vector_t<std::byte> incoming_;

  // Under the peer's guard, while there is a peer.
  const char* fault_ = nullptr;
  std::size_t front_ = 0;  ///< the bytes before it have been acknowledged
  mem::vector_t<std::byte> outgoing_;
  std::uint64_t arrived_ = 0;
};

}  // namespace tr::net
