#include "links/ws/ws.hpp"

#include "links/place.hpp"
#include "links/stream/dialler.hpp"
#include "links/stream/ip.hpp"
#include "links/tls/ciphers.hpp"
#include "links/ws/ends.hpp"
#include "links/ws/lws.hpp"

namespace tr::links {
namespace {

template <open_ciphers_fn OpenCiphers>
result_t<endpoint_t*> listen(context_t& context, const url_t& url) noexcept {
  if (const status_t status = ws::load_lws(); failed(status)) return std::unexpected(status);
  auto channels = ws::open_server(context, url, OpenCiphers);
  if (!channels) return std::unexpected(channels.error());
  return listen_on_host(context, url, std::move(*channels));
}

template <open_ciphers_fn OpenCiphers>
result_t<endpoint_t*> connect(context_t& context, const url_t& url) noexcept {
  if (const status_t status = ws::load_lws(); failed(status)) return std::unexpected(status);
  auto channels = ws::open_client(context, url, OpenCiphers);
  if (!channels) return std::unexpected(channels.error());
  return dialler_t::open(context, url, locate_host, std::move(*channels));
}

}  // namespace

constinit const kind_t kWs{"ws", listen<nullptr>, connect<nullptr>,
                           "origin path token_file tokens"};
#ifdef TRACER_LINK_TLS
constinit const kind_t kWss{"wss", listen<tls::open_ciphers>, connect<tls::open_ciphers>,
                            "ca cert key name origin path subjects token_file tokens"};
#endif

}  // namespace tr::links
