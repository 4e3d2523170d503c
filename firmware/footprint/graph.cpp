// The graph and the codec, to be measured: it checks a TLV that has come, publishes it to a
// subscriber, and encodes the value that it reads back.
#include <tracer/graph/dispatch.hpp>
#include <tracer/graph/graph.hpp>

#include "footprint.hpp"

using namespace tr;

namespace {

class subscriber_t final : public graph::edge_t {
 public:
  subscriber_t() noexcept : edge_t(on_sample, this) {}

 private:
  static void on_sample(void* /*ctx*/, const graph::sample_t* sample) noexcept {
    put({sample->data, sample->size});
  }
  void destroy() noexcept override {}
};

}  // namespace

int main() {
  graph::graph_t graph(pool(), {});
  graph::vertex_t* vertex = graph.open(kPath.bytes());
  subscriber_t subscriber;
  if (!vertex || failed(graph.attach(kPath.bytes(), subscriber))) return 1;

  for (bytes_t frame = get(); !failed(wire::check_tree(frame, graph.source())); frame = get()) {
    const wire::tlv_t tlv = wire::reader_t(frame).next();
    if (const auto* value = graph::value_t::copy(graph.source(), tlv.header, tlv.body())) {
      graph::delivery_t delivery(*value, *vertex);
      (void)graph::publish(*vertex, delivery);
    }
    wire::writer_t out(graph.source());
    if (const auto stored = graph::read(*vertex))
      out.tlv((*stored)->header(), (*stored)->payload());
    graph.write_children(*vertex->parent, out);
    put(out.bytes());
  }
  const graph::section_t section;
  subscriber.close();
  graph.detach(subscriber);
}
