#pragma once

#include "support/peer.hpp"

// HTTP and RFC 6455 as a peer would write them, sharing no code with the library.
namespace tr::test {

inline constexpr int kFinal = 0x80;
inline constexpr int kText = 1;
inline constexpr int kBinary = 2;
inline constexpr int kClose = 8;
inline constexpr int kPing = 9;
inline constexpr int kPong = 10;

/// A frame's header alone, masked, and a whole frame.
std::string ws_header(int first_byte, std::uint64_t length);
std::string ws_frame(int first_byte, std::string_view payload);
/// `headers` are whole lines.
std::string upgrade_request(const std::string& headers = "Host: localhost\r\n");

struct ws_frame_t {
  int first_byte;
  std::string payload;
  std::string mask;  ///< empty if it had none
};

class web_peer_t : public peer_t {
 public:
  using peer_t::peer_t;

  [[nodiscard]] std::string receive_head() const;
  [[nodiscard]] std::string receive_to_end() const;
  /// Opens a WebSocket, or fails the test.
  void upgrade() const;

  void send_message(std::string_view message) const {
    send_raw(ws_frame(kFinal | kBinary, message));
  }
  [[nodiscard]] ws_frame_t receive_frame() const;
  [[nodiscard]] std::string receive_message() const;
  void expect_close_code(int code);
};

}  // namespace tr::test
