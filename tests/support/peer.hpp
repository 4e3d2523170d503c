#pragma once

#include <chrono>
#include <string>

#include "support/hex.hpp"

// The far end of a TCP link on loopback, played by the test. Make these with `own`.
namespace tr::test {

/// Only a guard against hanging: no passing test waits this long.
inline constexpr std::chrono::seconds kDeadline{20};
inline constexpr std::int64_t kDeadlineNs = std::chrono::nanoseconds(kDeadline).count();

class socket_t {
 public:
  socket_t() = default;
  socket_t(const socket_t&) = delete;
  socket_t& operator=(const socket_t&) = delete;
  ~socket_t() { reset(); }

  /// Closes the socket, and takes over `fd` if one is given.
  void reset(int fd = -1);
  [[nodiscard]] bool is_open() const { return fd_ >= 0; }
  [[nodiscard]] int fd() const { return fd_; }
  /// Whether bytes, a connection or the end arrive within `time`.
  [[nodiscard]] bool is_readable(std::chrono::milliseconds time) const;

 protected:
  int fd_ = -1;
};

class peer_t : public socket_t {
 public:
  peer_t() = default;
  explicit peer_t(std::uint16_t port) { connect(port); }
  void connect(std::uint16_t port);

  /// One frame after its length.
  void send(std::string_view frame) const;
  [[nodiscard]] std::string receive() const;

  void send_raw(std::string_view bytes) const;
  [[nodiscard]] std::string receive_raw(std::size_t size) const;

  /// Waits for bytes or the end, and says whether it is the end.
  [[nodiscard]] bool has_ended() const;
  /// Fails unless the node closes the connection with nothing more sent.
  void expect_close();
  /// Closes this end, and returns once the node has noticed.
  void hang_up();

  /// Returns once the node has handled all that was sent, and fails if it has sent anything since
  /// the last `receive`. The peer needs no rights, only an answer: any reply will do.
  void expect_nothing_pending() const;
};

class listener_t : public socket_t {
 public:
  listener_t();
  [[nodiscard]] std::uint16_t port() const { return port_; }
  [[nodiscard]] std::string url() const { return "tcp://127.0.0.1:" + std::to_string(port_); }
  void accept(peer_t& peer) const;

 private:
  std::uint16_t port_ = 0;
};

}  // namespace tr::test
