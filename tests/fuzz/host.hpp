#pragma once

#include <sys/socket.h>

#include <tracer/graph/dispatch.hpp>

#include "fuzz/node.hpp"
#include "links/endpoint.hpp"

namespace tr::fuzz {

/// A node with what links need, which keeps whatever is written to its /x.
class host_t final : public node_t, graph::edge_t {
 public:
  static constexpr std::string_view kVertex = "\1x";

  host_t(mem::block_source_t& source, const net::limits_t& limits)
      : node_t(source, limits), edge_t(on_sample, this) {
    vertex = graph().open(as_bytes(kVertex));
    CHECK(vertex && !failed(graph().attach(as_bytes(kVertex), *this)));
  }
  ~host_t() override {
    if (peer) router().unmount(*peer);
    peer = {};
    const graph::section_t section;
    close();
    graph().detach(*this);
  }

  /// Gives it its one peer, at /far.
  net::peer_t& mount(const net::peer_traits_t& traits) {
    peer = *router().mount(as_bytes("\3far"), net::peer_t::kind_t::dialled, traits);
    return *peer;
  }

  /// One for all inputs, since opening it would take most of a run.
  static os::loop_t& loop() {
    static os::loop_t shared;
    [[maybe_unused]] static const bool is_open = (CHECK(!failed(shared.open())), true);
    return shared;
  }

  links::context_t context{loop(), router(), {}, 1, os::kNever / 2, scratch()};
  graph::vertex_t* vertex = nullptr;
  net::peer_ref_t peer;
  std::vector<std::string> heard;

 private:
  static mut_bytes_t scratch() {
    static std::vector<std::byte> bytes(std::size_t{256} << 10);
    return bytes;
  }
  static void on_sample(void* ctx, const graph::sample_t* sample) {
    static_cast<host_t*>(ctx)->heard.emplace_back(as_text({sample->data, sample->size}));
  }
  void destroy() noexcept override {}
};

inline std::array<os::descriptor_t, 2> socket_pair() {
  std::array<int, 2> ends{};
  CHECK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends.data()) == 0);
  return {os::descriptor_t::open([&] { return ends[0]; }),
          os::descriptor_t::open([&] { return ends[1]; })};
}

}  // namespace tr::fuzz
