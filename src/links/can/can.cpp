#include "links/can/can.hpp"

#include "links/can/dialler.hpp"
#include "links/can/listener.hpp"

namespace tr::links {
namespace {

using can::settings_t;
using can::station_t;

template <class Endpoint, class Argument>
result_t<endpoint_t*> open_on(station_t& station, can::number_t claim, const url_t& url,
                              Argument argument) noexcept {
  auto* endpoint = mem::create<Endpoint>(station.context.router.source(), station, argument);
  if (!endpoint) {
    station.release(claim);
    return std::unexpected(os::out_of_memory());
  }
  endpoint->url = url;
  return endpoint;
}

result_t<endpoint_t*> listen(context_t& context, const url_t& url) noexcept {
  const result_t<settings_t> settings = settings_t::read(url);
  if (!settings) return std::unexpected(settings.error());
  if (url.option("peer"))
    return url.refuse("?peer= is for connecting; a listener hears every node");
  if (!url.allow) {
    return std::unexpected(os::fail(status_t::denied,
                                    "%s would be open to the whole bus, which has no credentials: "
                                    "add &allow=read or &allow=write",
                                    url.text.data()));
  }
  const result_t<station_t*> station = station_t::claim(context, *settings, station_t::kAnyPeer);
  if (!station) return std::unexpected(station.error());
  if (os::message_t fault; !(*station)->open(fault)) {
    (*station)->release(station_t::kAnyPeer);
    return std::unexpected(
        os::fail(status_t::link_down, "cannot listen on %s: %s", url.text.data(), fault.text()));
  }
  return open_on<can::listener_t>(**station, station_t::kAnyPeer, url, *url.allow);
}

result_t<endpoint_t*> connect(context_t& context, const url_t& url) noexcept {
  const result_t<settings_t> settings = settings_t::read(url);
  if (!settings) return std::unexpected(settings.error());
  const result_t<can::number_t> peer = can::read_peer(url, *settings);
  if (!peer) return std::unexpected(peer.error());
  const result_t<station_t*> station = station_t::claim(context, *settings, *peer);
  if (!station) return std::unexpected(station.error());
  return open_on<can::dialler_t>(**station, *peer, url, *peer);
}

}  // namespace

constinit const kind_t kCan{
    "can", listen, connect,
    "node peer version fd brs path peer_ttl_ms rx_ttl_ms max_groups max_pending"};

}  // namespace tr::links
