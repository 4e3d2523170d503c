#include "links/udp/udp.hpp"

#include <net/if.h>

#include <charconv>

#include "links/listening.hpp"
#include "links/udp/dialler.hpp"
#include "links/udp/listener.hpp"

namespace tr::links {
namespace {

using udp::group_options_t;

result_t<group_options_t> read_options(const url_t& url, bool is_group) noexcept {
  const char* interface = url.option("interface");
  const char* ttl = url.option("ttl");
  if (!is_group && (interface || ttl)) {
    return url.refuse("?interface= and ?ttl= are for a multicast address");
  }
  group_options_t options;
  if (interface) {
    options.interface = if_nametoindex(interface);
    if (options.interface == 0) return url.refuse("?interface= names no network interface");
  }
  if (ttl) {
    const char* end = ttl + std::strlen(ttl);
    std::uint8_t hops = 0;
    const auto read = std::from_chars(ttl, end, hops);
    if (read.ec != std::errc() || read.ptr != end) return url.refuse("?ttl= takes 0 to 255");
    options.hops = hops;
  }
  return options;
}

const char* explain_bind(int error) noexcept {
  return error == ENODEV ? "no route leads to the group; name an interface with ?interface="
                         : os::describe_errno(error);
}

status_t check_rights(const url_t& url, std::span<address_t> addresses, bool is_group) noexcept {
  if (url.allow ? !is_group || *url.allow >= net::rights_t::write
                : std::ranges::all_of(addresses, is_loopback)) {
    return status_t::ok;
  }
  return os::fail(status_t::denied,
                  is_group ? "%s is a group, which carries writes from anyone on the network: add "
                             "?allow=write"
                           : "%s would be open to the network with no credentials: add ?allow=read "
                             "or ?allow=write, or listen on loopback",
                  url.text.data());
}

result_t<endpoint_t*> listen(context_t& context, const url_t& url) noexcept {
  const result_t<place_t> place = parse_place(url);
  if (!place) return std::unexpected(place.error());
  addresses_t addresses;
  status_t status = resolve(*place, true, addresses);
  const bool is_group = std::ranges::any_of(addresses.all(), udp::is_group);
  if (!failed(status)) status = check_rights(url, addresses.all(), is_group);
  if (failed(status)) return std::unexpected(status);
  const result_t<group_options_t> options = read_options(url, is_group);
  if (!options) return std::unexpected(options.error());

  const auto make = [&] {
    return mem::create<udp::listener_t>(context.router.source(), context,
                                        url.allow.value_or(net::rights_t::write), is_group);
  };
  const auto bind = [&](udp::listener_t& listener, std::size_t index, address_t& address) {
    return listener.sockets[index].bind(address, addresses.all().size() > 1, *options);
  };
  return bound_listener<udp::listener_t>(url, *place, addresses.all(), make, bind, explain_bind);
}

result_t<endpoint_t*> connect(context_t& context, const url_t& url) noexcept {
  addresses_t addresses;
  const status_t status = locate_host(url, false, addresses);
  if (status == status_t::invalid_argument) return std::unexpected(status);
  const bool is_group = std::ranges::any_of(addresses.all(), udp::is_group);
  const result_t<group_options_t> options = read_options(url, is_group);
  if (!options) return std::unexpected(options.error());
  auto* dialler = mem::create<udp::dialler_t>(context.router.source(), context, is_group, *options);
  if (!dialler) return std::unexpected(os::out_of_memory());
  dialler->url = url;
  return dialler;
}

}  // namespace

constinit const kind_t kUdp{"udp", listen, connect, "interface ttl"};

}  // namespace tr::links
