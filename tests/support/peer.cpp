#include "support/peer.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "support/v1.hpp"

namespace tr::test {
namespace {

sockaddr_in loopback(std::uint16_t port) {
  return {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
}

// Connections that a listener accepts inherit these options.
int open_socket() {
  const int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  assert_return_code(fd, errno);
  const int on = 1;
  const timeval deadline{.tv_sec = kDeadline.count(), .tv_usec = 0};
  setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &deadline, sizeof deadline);
  return fd;
}

}  // namespace

void socket_t::reset(int fd) {
  if (is_open()) close(fd_);
  fd_ = fd;
}

bool socket_t::is_readable(std::chrono::milliseconds time) const {
  pollfd wanted{.fd = fd_, .events = POLLIN, .revents = 0};
  return poll(&wanted, 1, static_cast<int>(time.count())) == 1;
}

void peer_t::connect(std::uint16_t port) {
  reset(open_socket());
  const sockaddr_in address = loopback(port);
  const int result = ::connect(fd_, reinterpret_cast<const sockaddr*>(&address), sizeof address);
  assert_return_code(result, errno);
}

void peer_t::send(std::string_view frame) const { send_raw(v1::record(frame)); }

std::string peer_t::receive() const {
  std::uint32_t length = 0;
  std::memcpy(&length, receive_raw(sizeof length).data(), sizeof length);
  return receive_raw(length);
}

void peer_t::send_raw(std::string_view bytes) const {
  assert_int_equal(::send(fd_, bytes.data(), bytes.size(), MSG_NOSIGNAL), bytes.size());
}

std::string peer_t::receive_raw(std::size_t size) const {
  std::string bytes(size, 0);
  for (std::size_t have = 0; have < size;) {
    if (!is_readable(kDeadline))
      fail_with("nothing came after '" + to_hex(bytes.substr(0, have)) + "'");
    const ssize_t got = recv(fd_, &bytes[have], size - have, 0);
    if (got <= 0) fail_with("the node closed after '" + to_hex(bytes.substr(0, have)) + "'");
    have += static_cast<std::size_t>(got);
  }
  return bytes;
}

bool peer_t::has_ended() const {
  assert_true(is_readable(kDeadline));
  char next = 0;
  return recv(fd_, &next, 1, MSG_PEEK) <= 0;
}

void peer_t::expect_close() {
  assert_true(is_readable(kDeadline));
  std::string bytes(256, 0);
  const ssize_t got = recv(fd_, bytes.data(), bytes.size(), 0);
  if (got > 0) fail_with("the node sent " + to_hex(bytes.substr(0, got)) + " instead of closing");
  reset();
}

void peer_t::hang_up() {
  shutdown(fd_, SHUT_WR);
  expect_close();
}

void peer_t::expect_nothing_pending() const {
  send(v1::request(v1::kRead, "/~", "/~"));
  const std::string frame = receive();
  const std::string head = v1::number(v1::kReply) + v1::path("/~");
  if (frame.find(head) != 4) fail_with("the node sent " + to_hex(frame));
}

listener_t::listener_t() {
  reset(open_socket());
  sockaddr_in address = loopback(0);
  socklen_t size = sizeof address;
  auto* any = reinterpret_cast<sockaddr*>(&address);
  assert_true(bind(fd_, any, size) == 0 && listen(fd_, 8) == 0 &&
              getsockname(fd_, any, &size) == 0);
  port_ = ntohs(address.sin_port);
}

void listener_t::accept(peer_t& peer) const {
  assert_true(is_readable(kDeadline));
  peer.reset(accept4(fd_, nullptr, nullptr, SOCK_CLOEXEC));
  assert_true(peer.is_open());
}

}  // namespace tr::test
