#include "links/tcp/tcp.hpp"

#include "links/place.hpp"
#include "links/stream/dialler.hpp"
#include "links/stream/ip.hpp"

namespace tr::links {
namespace {

result_t<endpoint_t*> listen(context_t& context, const url_t& url) noexcept {
  return listen_on_host(context, url, nullptr);
}

result_t<endpoint_t*> connect(context_t& context, const url_t& url) noexcept {
  return dialler_t::open(context, url, locate_host);
}

}  // namespace

constinit const kind_t kTcp{"tcp", listen, connect};

}  // namespace tr::links
