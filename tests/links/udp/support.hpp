#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <thread>

#include "conformance/node.hpp"
#include "support/test.hpp"

// Make these with `own`.
namespace tr::test::udp {

/// A socket on 127.0.0.1, played by the test.
class endpoint_t : public socket_t {
 public:
  endpoint_t();
  [[nodiscard]] std::uint16_t port() const { return port_; }
  [[nodiscard]] int fd() const { return fd_; }
  void send(std::uint16_t to, std::string_view datagram) const;
  /// Waits for a datagram, and notes its sender.
  std::string receive();

  std::uint16_t sender = 0;

 private:
  std::uint16_t port_ = 0;
};

/// An unreliable network between one dialler at a time and a listener, which sees a single address.
class relay_t {
 public:
  enum class fate_t : std::uint8_t { pass, drop, repeat, delay };
  using rule_t = std::function<fate_t(bool to_listener, std::string_view datagram)>;

  explicit relay_t(std::uint16_t listener);
  ~relay_t();
  [[nodiscard]] std::string url() const;
  /// A delayed datagram follows the next that goes its way.
  void apply(rule_t rule);
  void cut();
  void mend() { apply({}); }
  /// Does each of the given things to one datagram in twenty, by a seeded draw.
  void disturb(std::vector<fate_t> fates);

 private:
  void run();
  void carry(bool to_listener, const std::string& datagram);

  endpoint_t front_;
  endpoint_t back_;
  std::uint16_t listener_;
  std::mutex mutex_;
  rule_t rule_;
  std::map<bool, std::vector<std::string>> delayed_;
  std::atomic<bool> stopping_{false};
  std::thread thread_;
};

std::string url_of(std::uint16_t port);
/// Returns the port.
std::uint16_t listen(tracer_node_t* node, const std::string& url = "udp://127.0.0.1:0",
                     const char* mount = "/net");
void eventually(const std::function<bool()>& holds);
void assert_error_has(std::string_view part);

/// Takes samples until the one that holds the number `last`, counting from 1, and checks that each
/// reports exactly the numbers that it skipped. Returns how many those were in all.
std::uint64_t take_numbers(tracer_sub_t* sub, std::uint64_t last);

}  // namespace tr::test::udp
