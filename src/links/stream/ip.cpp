#include "links/stream/ip.hpp"

#include "links/place.hpp"
#include "links/stream/listener.hpp"

namespace tr::links {
namespace {

// Every address gets the same port. One of a family that this machine lacks is passed over.
int bind_all(listener_t& listener, std::span<address_t> addresses, std::uint16_t& port) noexcept {
  std::size_t bound = 0;
  int error = 0;
  for (address_t& address : addresses) {
    port_of(address) = htons(port);
    error = listener.acceptors[bound].bind(address, addresses.size() > 1);
    if (error == EAFNOSUPPORT || error == EADDRNOTAVAIL) continue;
    if (error != 0) return error;
    port = ntohs(port_of(address));
    ++bound;
  }
  return bound != 0 ? 0 : error;
}

}  // namespace

result_t<endpoint_t*> listen_on_host(context_t& context, const url_t& url,
                                     disposed_t<channel_maker_t> channels) noexcept {
  constexpr int kTriesForFreePort = 16;
  const result_t<place_t> place = parse_place(url);
  if (!place) return std::unexpected(place.error());
  addresses_t addresses;
  if (const status_t status = resolve(*place, true, addresses); failed(status)) {
    return std::unexpected(status);
  }
  const bool has_credentials = url.option("tokens") || url.option("ca");
  if (!url.allow && !has_credentials && !std::ranges::all_of(addresses.all(), is_loopback)) {
    return std::unexpected(os::fail(
        status_t::denied,
        "%s would be open to the network with no credentials: add ?allow=read or ?allow=write, use "
        "?tokens=FILE on tls://, ws:// or wss://, or listen on loopback",
        url.text.data()));
  }

  for (int tries = 1;; ++tries) {
    auto* listener = mem::create<listener_t>(context.router.source(), context,
                                             url.allow.value_or(net::rights_t::write));
    if (!listener) return std::unexpected(os::out_of_memory());
    std::uint16_t port = place->port;
    const int error = bind_all(*listener, addresses.all(), port);
    if (error == 0) {
      listener->url = with_port(url, *place, port);
      listener->channels = std::move(channels);
      return listener;
    }
    listener->close();
    // A port that was free in one family may be taken in the other.
    if (error == EADDRINUSE && place->port == 0 && tries < kTriesForFreePort) continue;
    return std::unexpected(os::fail(error == EADDRINUSE ? status_t::in_use : status_t::system,
                                    "cannot listen on %s: %s", url.text.data(),
                                    os::describe_errno(error)));
  }
}

}  // namespace tr::links
