#include "links/stream/ip.hpp"

#include "links/listening.hpp"
#include "links/stream/listener.hpp"

namespace tr::links {

result_t<endpoint_t*> listen_on_host(context_t& context, const url_t& url,
                                     disposed_t<channel_maker_t> channels) noexcept {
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

  const auto make = [&] {
    return mem::create<listener_t>(context.router.source(), context,
                                   url.allow.value_or(net::rights_t::write));
  };
  const auto bind = [&](listener_t& listener, std::size_t index, address_t& address) {
    return listener.acceptors[index].bind(address, addresses.all().size() > 1);
  };
  const auto listener = bound_listener<listener_t>(url, *place, addresses.all(), make, bind);
  if (listener) (*listener)->channels = std::move(channels);
  return listener;
}

}  // namespace tr::links
