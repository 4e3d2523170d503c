// The core's graph and router with one peer, whose link is a queue in memory.
#pragma once

#include <tracer/net/ingress.hpp>
#include <tracer/net/stream_queue.hpp>

namespace tr::bench {

class memory_link_t final : public net::link_t {
 public:
  explicit memory_link_t(mem::block_source_t& source)
      : graph(source, {}), router(graph, {}, {}), queue(source) {
    peer = router.mount(as_bytes("\x04peer"), net::peer_t::kind_t::dialled, net::rights_t::admin)
               .value();
    router.link_up(*peer, *this);
  }
  ~memory_link_t() { router.unmount(*peer); }

  /// Hands the node a frame from the peer.
  void receive(bytes_t frame, graph::value_t* block = nullptr) const {
    net::ingress_t(*peer, 0)(frame, block);
  }

  void send(const net::frame_t& frame) noexcept override { aborted |= !queue.push(frame); }
  void abort(const char* /*cause*/) noexcept override { aborted = true; }
  [[nodiscard]] std::size_t queued() const noexcept override { return queue.size(); }
  [[nodiscard]] std::uint64_t accepted() const noexcept override { return 0; }
  [[nodiscard]] std::uint64_t arrived() const noexcept override { return 0; }

  graph::graph_t graph;
  net::router_t router;
  net::stream_queue_t queue;
  net::peer_ref_t peer;
  bool aborted = false;
};

}  // namespace tr::bench
