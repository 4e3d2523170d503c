#pragma once

#include <list>

#include "fuzz/node.hpp"

namespace tr::fuzz {

/// A node with one of each kind of vertex, and an application that does as the input says.
class application_t final : public node_t {
 public:
  enum class op_t : std::uint8_t {
    publish,
    subscribe,
    unsubscribe,
    fill_up,
    request,
    retire,
    flush,
    inspect,
    stop,
    count
  };
  /// A path is four of these, each picked by a nibble, the lowest first.
  static constexpr std::array<std::string_view, 16> kSteps{
      "",   "/a", "/b",    "/c",  "/srv/p0", "/srv/p1", "/srv/p2", "/net/local/m",
      "/x", "/y", "/ring", "/in", "/h",      "/open",   "/locked", "/srv"};

  /// The secrets are stored at /open and, if there is one, under an ACL at /locked.
  application_t(mem::block_source_t& source, const net::limits_t& limits,
                std::string_view open_secret, std::string_view locked_secret);
  /// Every other peer has been unmounted.
  ~application_t() override;

  void step(input_t& input, net::instant_t now);
  /// How many times the vertex has been written, if it is there.
  [[nodiscard]] std::uint32_t writes_to(std::string_view key);

 private:
  class subscription_t;
  struct question_t {
    std::string key;
    net::request_t request;
    int answers = 0;
  };

  graph::vertex_t& open(std::string_view path, const graph::vertex_policy_t& policy = {});
  graph::value_ref_t value_of(std::string_view bytes);
  void publish(bytes_t key, std::string_view bytes, bool waits);
  void subscribe(bytes_t key, std::uint8_t flags);
  void request(bytes_t key, input_t& input, net::instant_t now);
  void inspect(bytes_t key, std::uint8_t kinds);

  std::array<net::peer_ref_t, 2> buses_;
  std::list<mem::ref_t<subscription_t>> subscriptions_;
  std::list<question_t> questions_;
  bool is_full_ = false;
};

}  // namespace tr::fuzz
