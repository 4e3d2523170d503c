#include "links/web_peer.hpp"

#include <sys/socket.h>

namespace tr::test {
namespace {

constexpr std::string_view kMask = "\x13\x57\x9b\xdf";

std::string big_endian(std::uint64_t number, int size) {
  std::string bytes;
  while (size-- > 0) bytes += static_cast<char>(number >> (8 * size));
  return bytes;
}

std::uint64_t from_big_endian(std::string_view bytes) {
  std::uint64_t number = 0;
  for (const unsigned char byte : bytes) number = (number << 8) | byte;
  return number;
}

std::string masked(std::string bytes, std::string_view mask) {
  for (std::size_t at = 0; at < bytes.size() && !mask.empty(); ++at) {
    bytes[at] = static_cast<char>(bytes[at] ^ mask[at % 4]);
  }
  return bytes;
}

}  // namespace

std::string ws_header(int first_byte, std::uint64_t length) {
  std::string size = big_endian(0x80 | length, 1);
  if (length > 125) size = "\xfe" + big_endian(length, 2);
  if (length > 65535) size = "\xff" + big_endian(length, 8);
  return big_endian(first_byte, 1) + size + std::string(kMask);
}

std::string ws_frame(int first_byte, std::string_view payload) {
  return ws_header(first_byte, payload.size()) + masked(std::string(payload), kMask);
}

std::string upgrade_request(const std::string& headers) {
  return "GET / HTTP/1.1\r\n" + headers +
         "Upgrade: websocket\r\nConnection: Upgrade\r\n"
         "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\nSec-WebSocket-Version: 13\r\n\r\n";
}

std::string web_peer_t::receive_head() const {
  std::string head;
  while (!head.ends_with("\r\n\r\n")) head += receive_raw(1);
  return head;
}

std::string web_peer_t::receive_to_end() const {
  std::string all;
  for (char piece[65536];;) {
    assert_true(is_readable(kDeadline));
    const ssize_t size = recv(fd_, piece, sizeof piece, 0);
    if (size <= 0) return all;
    all.append(piece, static_cast<std::size_t>(size));
  }
}

void web_peer_t::upgrade() const {
  send_raw(upgrade_request());
  const std::string head = receive_head();
  if (!head.starts_with("HTTP/1.1 101")) fail_with(head);
}

ws_frame_t web_peer_t::receive_frame() const {
  const std::string start = receive_raw(2);
  std::uint64_t length = start[1] & 0x7f;
  if (length >= 126) {
    const bool is_long = length == 127;
    length = from_big_endian(receive_raw(is_long ? 8 : 2));
    assert_true(length > (is_long ? 65535 : 125));  // the shortest form is required
  }
  const std::string mask = receive_raw((start[1] & 0x80) != 0 ? 4 : 0);
  return {static_cast<unsigned char>(start[0]), masked(receive_raw(length), mask), mask};
}

std::string web_peer_t::receive_message() const {
  ws_frame_t frame = receive_frame();
  assert_int_equal(frame.first_byte, kFinal | kBinary);
  return std::move(frame.payload);
}

void web_peer_t::expect_close_code(int code) {
  const ws_frame_t frame = receive_frame();
  assert_int_equal(frame.first_byte, kFinal | kClose);
  assert_int_equal(from_big_endian(frame.payload.substr(0, 2)), code);
  expect_close();
}

}  // namespace tr::test
