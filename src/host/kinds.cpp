#include "host/kinds.hpp"

#include "links/can/can.hpp"
#include "links/serial/serial.hpp"
#include "links/tcp/tcp.hpp"
#include "links/tls/tls.hpp"
#include "links/udp/udp.hpp"
#include "links/unix/unix.hpp"
#include "links/ws/ws.hpp"

namespace tr::host {

result_t<const links::kind_t*> find_kind(const links::url_t& url) noexcept {
  const std::initializer_list<const links::kind_t*> kinds = {
#ifdef TRACER_LINK_TCP
      &links::kTcp,
#endif
#ifdef TRACER_LINK_UDP
      &links::kUdp,
#endif
#ifdef TRACER_LINK_UNIX
      &links::kUnix,
#endif
#ifdef TRACER_LINK_SERIAL
      &links::kSerial,
#endif
#ifdef TRACER_LINK_CAN
      &links::kCan,
#endif
#ifdef TRACER_LINK_TLS
      &links::kTls,
#endif
#ifdef TRACER_LINK_WS
      &links::kWs,
#endif
#if defined(TRACER_LINK_WS) && defined(TRACER_LINK_TLS)
      &links::kWss,
#endif
  };
  os::message_t known;
  for (const links::kind_t* kind : kinds) {
    if (kind->scheme == url.scheme()) {
      const status_t status = url.check_options(kind->options);
      if (failed(status)) return std::unexpected(status);
      return kind;
    }
    known.format("%s %.*s://", known.text(), static_cast<int>(kind->scheme.size()),
                 kind->scheme.data());
  }
  return std::unexpected(os::fail(status_t::invalid_argument, "bad URL \"%s\": this build has%s",
                                  url.text.data(), known.text()));
}

}  // namespace tr::host
