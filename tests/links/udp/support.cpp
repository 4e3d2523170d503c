#include "links/udp/support.hpp"

#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cstring>
#include <random>

namespace tr::test::udp {
namespace {

sockaddr_in loopback(std::uint16_t port) {
  return {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
}

}  // namespace

endpoint_t::endpoint_t() {
  constexpr int kBufferBytes = 4 << 20;
  reset(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  setsockopt(fd_, SOL_SOCKET, SO_RCVBUF, &kBufferBytes, sizeof kBufferBytes);
  sockaddr_in address = loopback(0);
  socklen_t size = sizeof address;
  assert_int_equal(bind(fd_, reinterpret_cast<sockaddr*>(&address), size), 0);
  assert_int_equal(getsockname(fd_, reinterpret_cast<sockaddr*>(&address), &size), 0);
  port_ = ntohs(address.sin_port);
}

void endpoint_t::send(std::uint16_t to, std::string_view datagram) const {
  const sockaddr_in address = loopback(to);
  sendto(fd_, datagram.data(), datagram.size(), 0, reinterpret_cast<const sockaddr*>(&address),
         sizeof address);
}

std::string endpoint_t::receive() {
  assert_true(is_readable(kDeadline));
  std::array<char, 65536> bytes;
  sockaddr_in from{};
  socklen_t from_size = sizeof from;
  const ssize_t size =
      recvfrom(fd_, bytes.data(), bytes.size(), 0, reinterpret_cast<sockaddr*>(&from), &from_size);
  assert_true(size >= 0);
  sender = ntohs(from.sin_port);
  return {bytes.data(), static_cast<std::size_t>(size)};
}

relay_t::relay_t(std::uint16_t listener) : listener_(listener), thread_([this] { run(); }) {}

relay_t::~relay_t() {
  stopping_ = true;
  thread_.join();
}

std::string relay_t::url() const { return url_of(front_.port()); }

void relay_t::apply(rule_t rule) {
  const std::lock_guard lock(mutex_);
  rule_ = std::move(rule);
}

void relay_t::cut() {
  apply([](bool, std::string_view) { return fate_t::drop; });
}

void relay_t::disturb(std::vector<fate_t> fates) {
  fates.resize(20, fate_t::pass);
  // NOLINTNEXTLINE(cert-msc32-c,cert-msc51-cpp): seeded, so that a failure repeats
  apply([fates, random = std::minstd_rand(1)](bool, std::string_view) mutable {
    return fates[random() % fates.size()];
  });
}

void relay_t::run() {
  while (!stopping_) {
    std::array<pollfd, 2> ends{{{front_.fd(), POLLIN, 0}, {back_.fd(), POLLIN, 0}}};
    poll(ends.data(), ends.size(), 20);
    if (ends[0].revents != 0) carry(true, front_.receive());
    if (ends[1].revents != 0) carry(false, back_.receive());
  }
}

void relay_t::carry(bool to_listener, const std::string& datagram) {
  const auto send = [&](std::string_view bytes) {
    (to_listener ? back_ : front_).send(to_listener ? listener_ : front_.sender, bytes);
  };
  const std::lock_guard lock(mutex_);
  const fate_t fate = rule_ ? rule_(to_listener, datagram) : fate_t::pass;
  if (fate == fate_t::delay) delayed_[to_listener].push_back(datagram);
  if (fate == fate_t::delay || fate == fate_t::drop) return;
  if (fate == fate_t::repeat) send(datagram);
  send(datagram);
  for (const std::string& late : std::exchange(delayed_[to_listener], {})) send(late);
}

std::string url_of(std::uint16_t port) { return "udp://127.0.0.1:" + std::to_string(port); }

std::uint16_t listen(tracer_node_t* node, const std::string& url, const char* mount) {
  assert_ok(tracer_listen(node, mount, url.c_str()));
  std::array<char, TRACER_URL_MAX> bound{};
  assert_ok(tracer_link_url(node, mount, bound.data(), bound.size()));
  return static_cast<std::uint16_t>(std::stoi(std::strrchr(bound.data(), ':') + 1));
}

void eventually(const std::function<bool()>& holds) {
  const auto deadline = std::chrono::steady_clock::now() + kDeadline;
  while (!holds()) {
    assert_true(std::chrono::steady_clock::now() < deadline);
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

void assert_error_has(std::string_view part) {
  const std::string error = tracer_last_error();
  if (!error.contains(part)) fail_with("\"" + error + "\" lacks \"" + std::string(part) + "\"");
}

std::uint64_t take_numbers(tracer_sub_t* sub, std::uint64_t last) {
  std::uint64_t lost = 0;
  for (std::uint64_t number = 0; number < last;) {
    const sample_t sample = take(sub);
    number += 1 + sample.lost;
    lost += sample.lost;
    assert_int_equal(std::stoull(sample.bytes), number);
    assert_int_equal(sample.flags, 0);
  }
  return lost;
}

}  // namespace tr::test::udp
