#pragma once

#include <future>
#include <map>
#include <optional>
#include <vector>

#include "support/peer.hpp"
#include "support/v1.hpp"

namespace tr::test {

/// A plain v1 node that a Tracer node dials. It runs on the test's thread, when asked, and fails
/// the test on any byte that plain v1 does not define, other than `src` and SETTINGS keys.
class plain_server_t {
 public:
  struct subscription_t {
    std::string record;
    std::string route;
  };
  struct vertex_t {
    std::string value;  ///< a whole TLV, or empty
    std::vector<std::string> written;
    std::vector<std::optional<subscription_t>> slots;
    std::vector<std::string> awaiting;
    int refuses_with = 0;
  };

  listener_t listener;
  peer_t peer;
  std::map<std::string, vertex_t> vertices;

  /// Takes the node's next connection. Subscriptions made over the last one end.
  void accept();
  /// The server's own application writes.
  void write(const std::string& path, const std::string& tlv);
  [[nodiscard]] std::size_t subscriptions(const std::string& path) const;

  template <class Done>
  void serve_until(Done done) {
    const auto deadline = std::chrono::steady_clock::now() + kDeadline;
    while (!done()) {
      assert_true(std::chrono::steady_clock::now() < deadline);
      if (peer.is_readable(std::chrono::milliseconds(1))) serve(peer.receive());
    }
  }

  void serve_until_closed();

  /// Serves while `call`, which asserts nothing, waits on another thread. Returns its result.
  template <class Call>
  auto serve_during(Call call) {
    auto& result = own<std::future<decltype(call())>>(std::async(std::launch::async, call));
    serve_until(
        [&] { return result.wait_for(std::chrono::seconds(0)) == std::future_status::ready; });
    return result.get();
  }

 private:
  struct request_t {
    std::uint8_t op;
    std::string dst;
    std::string field;
    std::string src;
    std::optional<v1::parts_t> argument;
  };

  static request_t parse(const std::string& frame);
  /// True if the frame is a reply, which ends the subscriptions on the route that it refuses.
  bool evict(const std::string& frame);
  void serve(const std::string& frame);
  /// The reply, or nothing if none is due yet.
  std::string run(const request_t& request, vertex_t& vertex);
  std::string subscribe(const request_t& request, vertex_t& vertex) const;
  static std::string run_on_field(const request_t& request, vertex_t& vertex);
};

}  // namespace tr::test
