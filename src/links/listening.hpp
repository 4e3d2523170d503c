#pragma once

#include <cerrno>

#include "links/endpoint.hpp"
#include "links/place.hpp"

// Binding a listener of any IP scheme to all of a host's addresses, on one port.
namespace tr::links {

/// Gives 0 or an errno, and the port. An address of a family that this machine lacks is passed
/// over.
template <class Bind>
int bind_all(std::span<address_t> addresses, std::uint16_t& port, Bind bind) noexcept {
  std::size_t bound = 0;
  int error = 0;
  for (address_t& address : addresses) {
    port_of(address) = htons(port);
    error = bind(bound, address);
    if (error == EAFNOSUPPORT || error == EADDRNOTAVAIL) continue;
    if (error != 0) return error;
    port = ntohs(port_of(address));
    ++bound;
  }
  return bound != 0 ? 0 : error;
}

/// A listener from `make()`, which may give null, with its URL set. `bind(listener, index,
/// address)` binds one of its sockets and gives 0 or an errno, which `explain` puts in words.
template <class Listener, class Make, class Bind>
result_t<Listener*> bound_listener(
    const url_t& url, const place_t& place, std::span<address_t> addresses, Make make, Bind bind,
    const char* (*explain)(int error) = os::describe_errno) noexcept {
  constexpr int kTriesForFreePort = 16;
  for (int tries = 1;; ++tries) {
    Listener* listener = make();
    if (!listener) return std::unexpected(os::out_of_memory());
    std::uint16_t port = place.port;
    const int error = bind_all(addresses, port, [&](std::size_t index, address_t& address) {
      return bind(*listener, index, address);
    });
    if (error == 0) {
      listener->url = with_port(url, place, port);
      return listener;
    }
    listener->close();
    // A port that was free in one family may be taken in the other.
    if (error == EADDRINUSE && place.port == 0 && tries < kTriesForFreePort) continue;
    return std::unexpected(os::fail(error == EADDRINUSE ? status_t::in_use : status_t::system,
                                    "cannot listen on %s: %s", url.text.data(), explain(error)));
  }
}

}  // namespace tr::links
