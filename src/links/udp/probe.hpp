#pragma once

#include <optional>
#include <tracer/wire/fwd.hpp>

#include "links/udp/socket.hpp"

namespace tr::links::udp {

/// What the two ends of a UDP link say to each other: a READ of a vertex that does not exist, which
/// every v1 node answers. Its `src` is "~u", a kind, and its session's random number.
struct probe_t {
  enum class kind_t : char {
    hello = 'h',      ///< from a dialler
    challenge = 'c',  ///< from a listener
    goodbye = 'b',
  };
  static constexpr std::size_t kBytes = 42;
  static constexpr std::size_t kAnswerBytes = 47;

  /// Nothing for any other datagram, which it tells at a glance.
  static std::optional<probe_t> parse(bytes_t datagram, mem::block_source_t& source) noexcept;
  /// Sends the probe or its answer at once, and returns an errno.
  int send(const route_t& route, mem::block_source_t& source) const noexcept;

  kind_t kind;
  std::uint64_t session;
  bool is_answer = false;
  bool is_refusal = false;  ///< an answer from a listener that is full
  bool is_plain = false;    ///< an answer from a plain v1 node
};

}  // namespace tr::links::udp
