#pragma once

#include <tracer/net/stream_reader.hpp>

#include "links/secure/security.hpp"

namespace tr::links::ws {

enum class opcode_t : std::uint8_t {
  continuation = 0,
  text = 1,
  binary = 2,
  close = 8,
  ping = 9,
  pong = 10,
};

enum class close_code_t : std::uint16_t {
  normal = 1000,
  going_away = 1001,
  protocol_error = 1002,
  too_large = 1009,
  internal_error = 1011,
  rejected = 4401,
  withdrawn = 4403,
  too_slow = 4408,
};

/// In a 101 answer, it says that the first message must be a token.
inline constexpr std::string_view kTokenHeader = "tracer-token:";

/// One end of a WebSocket: an HTTP head, then RFC 6455 frames, a binary message to each of ours.
///
/// The framing is not libwebsockets', which spends a system call on every message.
class framing_t : public channel_t {
 protected:
  framing_t(context_t& context, role_t role) noexcept;
  ~framing_t() = default;

  /// The whole head, with its blank line, and whatever came with it. Either it calls `upgrade`, or
  /// it ends the connection.
  virtual void on_head(std::string_view head, std::string_view after) noexcept = 0;
  virtual void on_bad_head(const char* cause) noexcept = 0;
  /// Before admission: a binary message, or a pong.
  virtual void on_early_message(bytes_t message, graph::value_t* block) noexcept = 0;
  virtual void on_early_pong() noexcept {}

  void upgrade() noexcept { upgraded_ = true; }
  void admit(const net::peer_traits_t& traits) noexcept;
  /// A whole frame, put between two others.
  void put_frame(opcode_t opcode, bytes_t payload) noexcept;
  /// Sets what the closing frame will say. `reason` is a static text.
  void close_with(close_code_t code, const char* reason) noexcept;

  context_t& context_;
  os::message_t fault_;

 private:
  using mask_t = std::uint32_t;  ///< its low byte masks the next byte
  static constexpr std::size_t kMaxControlBytes = 125;

  struct header_t {
    std::size_t size;  ///< of the header itself, which may be more than has come
    opcode_t opcode;
    bool is_final;
    bool has_reserved_bits;
    std::uint64_t length;
    mask_t mask;
  };

  static header_t parse_header(bytes_t bytes) noexcept;
  static void apply_mask(std::byte* to, bytes_t from, mask_t& mask) noexcept;

  void on_bytes(mut_bytes_t bytes) noexcept override;
  [[nodiscard]] bool is_mid_frame() const noexcept override;
  void take_head(mut_bytes_t& bytes) noexcept;
  void take_whole_messages(mut_bytes_t& bytes) noexcept;
  void take_header(mut_bytes_t& bytes) noexcept;
  void begin_frame(header_t header) noexcept;
  void take_payload(mut_bytes_t& bytes) noexcept;
  void gather(bytes_t bytes) noexcept;
  void end_frame() noexcept;
  void on_message(bytes_t message, graph::value_t* block) noexcept;
  void on_close_frame(bytes_t payload) noexcept;
  void fail(close_code_t code, const char* cause) noexcept;

  void encode(bytes_t records) noexcept override;
  void put_goodbye() noexcept override;
  void answer_ping(bytes_t payload) noexcept;
  void put_pong() noexcept;
  void put_payload(std::byte* to, bytes_t piece) noexcept;
  /// Puts a header and the start of the payload.
  void begin_put(opcode_t opcode, std::size_t length, bytes_t start) noexcept;
  [[nodiscard]] mask_t draw_mask() noexcept;

  const role_t role_;
  bool upgraded_ = false;
  bool admitted_ = false;
  close_code_t close_code_ = close_code_t::normal;
  const char* close_reason_ = "";

  // Receiving.
  std::size_t limit_;
  buffer_t pieces_;              ///< the head, or the fragments of a binary message
  net::stream_reader_t reader_;  ///< gathers a message that is one frame
  std::array<std::byte, 14> header_bytes_{};
  std::size_t header_size_ = 0;
  bool in_payload_ = false;
  header_t frame_{};  ///< its length and mask are those of what is still to come
  std::optional<opcode_t> fragmented_;
  std::array<std::byte, kMaxControlBytes> control_{};
  std::size_t control_size_ = 0;

  // Sending.
  std::array<std::byte, 4> prefix_{};
  std::size_t prefix_size_ = 0;
  std::size_t left_to_put_ = 0;
  mask_t put_mask_{};
  std::array<std::byte, kMaxControlBytes> pong_{};
  std::optional<std::size_t> pong_size_;
  std::array<mask_t, 256> masks_{};
  std::size_t masks_left_ = 0;
};

}  // namespace tr::links::ws
