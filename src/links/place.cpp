#include "links/place.hpp"

#include <arpa/inet.h>
#include <net/if.h>
#include <netdb.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdio>

#include "os/error.hpp"

namespace tr::links {

result_t<place_t> parse_place(const url_t& url) noexcept {
  std::string_view text = url.place();
  if (text.ends_with('/')) text.remove_suffix(1);
  const bool bracketed = text.starts_with('[');
  const std::size_t end = bracketed ? text.find(']') + 1 : std::min(text.find(':'), text.size());
  if (bracketed && end < 3) return url.refuse("write an IPv6 address as [::1]");

  place_t place{.written_size = end};
  const std::string_view host(text.data() + (bracketed ? 1 : 0), bracketed ? end - 2 : end);
  if (host.find_first_of("/@[] \t\r\n") != std::string_view::npos) {
    return url.refuse("write host:port after the scheme");
  }
  std::ranges::copy(host, place.host.begin());
  in6_addr ipv6{};
  url_t::text_t unscoped{};
  std::copy_n(host.begin(), std::min(host.find('%'), host.size()), unscoped.begin());
  if (bracketed && inet_pton(AF_INET6, unscoped.data(), &ipv6) != 1) {
    return url.refuse("the brackets do not hold an IPv6 address");
  }
  if (end == text.size()) return place;
  const auto read = std::from_chars(text.begin() + end + 1, text.end(), place.port);
  if (text[end] != ':' || read.ec != std::errc() || read.ptr != text.end()) {
    return url.refuse("the port is a number up to 65535, and an IPv6 address goes in brackets");
  }
  return place;
}

os::message_t describe(const address_t& address) noexcept {
  std::array<char, INET6_ADDRSTRLEN + IF_NAMESIZE> host{};
  std::array<char, sizeof "65535"> port{};
  os::message_t text;
  if (address.family() != AF_UNIX &&
      getnameinfo(address.get(), address.size, host.data(), host.size(), port.data(), port.size(),
                  NI_NUMERICHOST | NI_NUMERICSERV) == 0) {
    text.format(address.family() == AF_INET6 ? "[%s]:%s" : "%s:%s", host.data(), port.data());
  }
  return text;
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
                    error == EAI_SYSTEM ? os::describe_errno(errno) : gai_strerror(error));
  }
  for (const addrinfo* at = found; at; at = at->ai_next) {
    address_t address = address_t::of(at->ai_addr, at->ai_addrlen);
    port_of(address) = htons(place.port);
    if (std::ranges::count(out.all(), address) == 0) out.add(address);
  }
  freeaddrinfo(found);
  return status_t::ok;
}

status_t locate_host(const url_t& url, bool may_block, addresses_t& out) noexcept {
  const result_t<place_t> place = parse_place(url);
  if (!place) return place.error();
  if (place->port == 0) return url.refuse("port 0 is only for listening").error();
  return resolve(*place, may_block, out);
}

url_t with_port(const url_t& url, const place_t& place, std::uint16_t port) noexcept {
  url_t bound = url;
  const std::size_t host_end = url.scheme_size + 3 + place.written_size;
  (void)std::snprintf(&bound.text[host_end], url_t::kMaxBytes - host_end, ":%u", port);
  return bound;
}

}  // namespace tr::links
