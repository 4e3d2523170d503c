#pragma once

#include <net/if.h>

#include <tracer/net/can/receiver.hpp>

#include "links/url.hpp"
#include "os/clock.hpp"

namespace tr::links::can {

using net::can::greeting_t;
using net::can::number_t;
using net::can::packet_t;

/// What a URL says of this node on its bus.
struct settings_t {
  /// Fails naming the cause.
  static result_t<settings_t> read(const url_t& url) noexcept;

  [[nodiscard]] bool is_same_node(const settings_t& other) const noexcept {
    return interface == other.interface && self.node == other.self.node &&
           self.version == other.self.version;
  }
  bool operator==(const settings_t&) const = default;

  std::array<char, IFNAMSIZ> interface{};
  net::can::identity_t self;
  bool switches_rate = false;
  std::array<char, net::can::advertise_t::kMaxNameBytes + 1> name{};
  std::int64_t peer_ttl = 3 * os::kSecond;
  net::can::receiver_t::limits_t limits;
};

/// The node that a URL dials. Fails naming the cause.
result_t<number_t> read_peer(const url_t& url, const settings_t& settings) noexcept;

}  // namespace tr::links::can
