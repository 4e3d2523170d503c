#include "links/tcp/tcp.hpp"

#include <arpa/inet.h>
#include <netdb.h>

#include <charconv>
#include <cstdio>

#include "links/stream/dialler.hpp"
#include "links/stream/listener.hpp"

namespace tr::links {
namespace {

constexpr std::uint16_t kDefaultPort = 7470;

struct place_t {
  url_t::text_t host{};        ///< without brackets; empty for loopback
  std::size_t written_size{};  ///< of the host in the URL
  std::uint16_t port = kDefaultPort;
};

std::unexpected<status_t> bad_url(const url_t& url, const char* cause) noexcept {
  return std::unexpected(
      os::fail(status_t::invalid_argument, "bad URL \"%s\": %s", url.text.data(), cause));
}

result_t<place_t> parse_place(const url_t& url) noexcept {
  std::string_view text = url.place();
  if (text.ends_with('/')) text.remove_suffix(1);
  const bool bracketed = text.starts_with('[');
  const std::size_t end = bracketed ? text.find(']') + 1 : std::min(text.find(':'), text.size());
  if (bracketed && end < 3) return bad_url(url, "write an IPv6 address as [::1]");

  place_t place{.written_size = end};
  const std::string_view host(text.data() + (bracketed ? 1 : 0), bracketed ? end - 2 : end);
  if (host.find_first_of("/@[] \t\r\n") != std::string_view::npos) {
    return bad_url(url, "write it as tcp://host:port");
  }
  std::ranges::copy(host, place.host.begin());
  in6_addr ipv6{};
  url_t::text_t unscoped{};
  std::copy_n(host.begin(), std::min(host.find('%'), host.size()), unscoped.begin());
  if (bracketed && inet_pton(AF_INET6, unscoped.data(), &ipv6) != 1) {
    return bad_url(url, "the brackets do not hold an IPv6 address");
  }
  if (end == text.size()) return place;
  const auto read = std::from_chars(text.begin() + end + 1, text.end(), place.port);
  if (text[end] != ':' || read.ec != std::errc() || read.ptr != text.end()) {
    return bad_url(url, "the port is a number up to 65535, and an IPv6 address goes in brackets");
  }
  return place;
}

in_port_t& port_of(address_t& address) noexcept {
  if (address.family() == AF_INET) return reinterpret_cast<sockaddr_in*>(address.get())->sin_port;
  return reinterpret_cast<sockaddr_in6*>(address.get())->sin6_port;
}

bool is_loopback(const address_t& address) noexcept {
  if (address.family() == AF_INET) {
    const in_addr ipv4 = reinterpret_cast<const sockaddr_in*>(address.get())->sin_addr;
    return ntohl(ipv4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
  }
  return IN6_IS_ADDR_LOOPBACK(&reinterpret_cast<const sockaddr_in6*>(address.get())->sin6_addr);
}

status_t resolve(const place_t& place, bool may_block, addresses_t& out) noexcept {
  // With no host and no AI_PASSIVE, the answer is both loopback addresses.
  const char* host = place.host[0] != 0 ? place.host.data() : nullptr;
  addrinfo hints{};
  hints.ai_flags = AI_NUMERICSERV | (may_block ? 0 : AI_NUMERICHOST);
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host, "0", &hints, &found); error != 0) {
    if (!may_block) return status_t::would_block;
    return os::fail(status_t::link_down, "cannot resolve %s: %s", place.host.data(),
                    gai_strerror(error));
  }
  for (const addrinfo* at = found; at; at = at->ai_next) {
    address_t address = address_t::of(at->ai_addr, at->ai_addrlen);
    port_of(address) = htons(place.port);
    if (std::ranges::count(out.all(), address) == 0) out.add(address);
  }
  freeaddrinfo(found);
  return status_t::ok;
}

status_t locate(const url_t& url, bool may_block, addresses_t& out) noexcept {
  const result_t<place_t> place = parse_place(url);
  if (!place) return place.error();
  if (place->port == 0) return bad_url(url, "port 0 is only for listening").error();
  return resolve(*place, may_block, out);
}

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

result_t<endpoint_t*> listen(context_t& context, const url_t& url) noexcept {
  constexpr int kTriesForFreePort = 16;
  const result_t<place_t> place = parse_place(url);
  if (!place) return std::unexpected(place.error());
  addresses_t addresses;
  if (const status_t status = resolve(*place, true, addresses); failed(status)) {
    return std::unexpected(status);
  }
  if (!url.allow && !std::ranges::all_of(addresses.all(), is_loopback)) {
    return std::unexpected(os::fail(status_t::denied,
                                    "%s would be open to the network with no credentials: add "
                                    "?allow=read or ?allow=write, or listen on loopback",
                                    url.text.data()));
  }

  for (int tries = 1;; ++tries) {
    auto* listener = mem::create<listener_t>(context.router.source(), context,
                                             url.allow.value_or(net::rights_t::write));
    if (!listener) return std::unexpected(os::out_of_memory());
    std::uint16_t port = place->port;
    const int error = bind_all(*listener, addresses.all(), port);
    if (error == 0) {
      listener->url = url;
      (void)std::snprintf(listener->url.text.data(), url_t::kMaxBytes, "tcp://%.*s:%u",
                          static_cast<int>(place->written_size), url.place(), port);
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

result_t<endpoint_t*> connect(context_t& context, const url_t& url) noexcept {
  return dialler_t::open(context, url, locate);
}

}  // namespace

constinit const kind_t kTcp{"tcp", listen, connect};

}  // namespace tr::links
