// The same with the router and a serial link: it serves one vertex, and publishes there.
#include <tracer/graph/dispatch.hpp>
#include <tracer/net/serial_link.hpp>

#include "footprint.hpp"

using namespace tr;

namespace {

constexpr std::size_t kFrameBytes = 256;
constexpr wire::static_key_t kMount("/serial");
constinit volatile net::instant_t now = 0;

class uart_t final : public net::serial_link_t {
 public:
  explicit uart_t(net::peer_t& peer) noexcept
      : serial_link_t(peer.router, {.window = kFrameBytes, .is_frugal = true}), peer_(peer) {}

 private:
  net::peer_t* on_found() noexcept override { return &peer_; }
  net::peer_t& peer_;
};

}  // namespace

int main() {
  graph::graph_t graph(pool(), {});
  net::router_t router(graph, {.max_frame = kFrameBytes}, {});
  graph::vertex_t* vertex = graph.open(kPath.bytes());
  const auto peer =
      router.mount(kMount.bytes(), net::peer_t::kind_t::dialled, net::rights_t::write);
  if (vertex && peer) {
    uart_t uart(**peer);
    for (const bool started = uart.start(0); started;) {
      uart.receive(get(), now);
      router.service(now);
      const bytes_t reading = get();
      const auto header = wire::header_t::of(wire::type_t::value, reading.size());
      if (const auto* value = graph::value_t::copy(graph.source(), header, reading)) {
        graph::delivery_t delivery(*value, *vertex);
        (void)graph::publish(*vertex, delivery);
      }
      std::array<std::byte, net::serial_link_t::kLeastPacketBytes> packet;
      put({packet.data(), uart.transmit(packet, now)});
    }
  }
  __builtin_trap();
}
