#pragma once

#include <netinet/in.h>

#include "links/stream/address.hpp"
#include "links/url.hpp"
#include "os/error.hpp"

// The `host:port` of every IP scheme. Calls that fail name the cause.
namespace tr::links {

struct place_t {
  static constexpr std::uint16_t kDefaultPort = 7470;

  url_t::text_t host{};        ///< without brackets; empty for loopback
  std::size_t written_size{};  ///< of the host in the URL
  std::uint16_t port = kDefaultPort;
};

result_t<place_t> parse_place(const url_t& url) noexcept;
/// Unless it `may_block`, it answers would_block for a host that is a name.
status_t resolve(const place_t& place, bool may_block, addresses_t& out) noexcept;
/// Both of the above, for a URL to dial.
status_t locate_host(const url_t& url, bool may_block, addresses_t& out) noexcept;
/// `url` with the port that its listener was given.
url_t with_port(const url_t& url, const place_t& place, std::uint16_t port) noexcept;

/// As `host:port`, in numbers; empty if it is not an IP address.
os::message_t describe(const address_t& address) noexcept;
in_port_t& port_of(address_t& address) noexcept;
bool is_loopback(const address_t& address) noexcept;

}  // namespace tr::links
