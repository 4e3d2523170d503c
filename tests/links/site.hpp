#pragma once

#include <chrono>
#include <functional>
#include <mutex>

#include "conformance/node.hpp"

// Nodes with credentials, and their logs.
namespace tr::test {

inline constexpr const char* kStreamSchemes[] = {"tcp", "tls", "ws", "wss"};
inline constexpr const char* kTlsSchemes[] = {"tls", "wss"};
inline constexpr const char* kTokenSchemes[] = {"tls", "ws", "wss"};

#define assert_contains(text, part) ::tr::test::check_contains(text, part, __FILE__, __LINE__)
void check_contains(const std::string& text, const std::string& part, const char* file, int line);

/// Asks again and again, and fails the test if the deadline passes first.
#define await_that(condition) \
  assert_true(::tr::test::comes_true([&] { return condition; }) && #condition)
bool comes_true(const std::function<bool()>& condition);

/// The path of a file that `make-certificates` wrote.
std::string pki(const std::string& file);
/// The options that present that certificate.
std::string identity(const std::string& name);
/// A new folder, and a new file, that last until the test ends.
std::string temporary_folder();
std::string file_holding(const std::string& text);

/// Loopback URLs that work together: with TLS, the server is certified and the client trusts it.
std::string listen_url(const std::string& scheme, const std::string& options = "");
std::string dial_url(const std::string& scheme, std::uint16_t port,
                     const std::string& options = "");

class log_t {
 public:
  [[nodiscard]] std::size_t count(const std::string& part);
  [[nodiscard]] bool has(const std::string& part) { return count(part) != 0; }

 protected:
  tracer_node_options_t with_log(tracer_node_options_t options);

 private:
  std::mutex mutex_;
  std::vector<std::string> lines_;
};

/// A node that keeps its log. Make it with `own`.
class site_t : public log_t, public node_t {
 public:
  explicit site_t(const tracer_node_options_t& options = TRACER_NODE_OPTIONS_INIT)
      : node_t(with_log(options)) {}

  /// Listens and returns the port.
  std::uint16_t serve(const std::string& url, const std::string& mount = "/in");
  /// Reads a path under a mount.
  std::string fetch(const std::string& path);
  /// Dials until the link's fault contains `cause`, and fails the test if it is ever up.
  void expect_refusal(const std::string& url, const std::string& cause);

 private:
  int dials_ = 0;
};

}  // namespace tr::test
