#include "stages.hpp"

#include <tracer.h>

#include <cstdlib>
#include <stdexcept>
#include <tracer/graph/dispatch.hpp>
#include <tracer/net/stream_reader.hpp>
#include <tracer/wire/field.hpp>

#include "memory_link.hpp"

namespace tr::bench {
namespace {

constexpr int warm_rounds = 8;
constexpr int rounds = 200;

void check(tracer_status_t status) {
  if (status != TRACER_OK) throw std::runtime_error(tracer_last_error());
}

/// Where a payload began and where it was seen last.
struct journey_t {
  const void* from;
  const void* to;
};

/// The heap, counted.
class meter_t final : public mem::block_source_t {
 public:
  meter_t(std::size_t size, std::vector<stage_t>& stages) : size(size), stages_(stages) {}

  void* try_alloc(std::size_t bytes) noexcept override {
    blocks_ += counts ? 1 : 0;
    bytes_ += counts ? bytes : 0;
    return std::malloc(bytes);
  }
  void release(void* block, std::size_t /*size*/) noexcept override { std::free(block); }

  template <class Operation>
  void measure(const char* name, std::size_t fan_out, Operation operation) {
    for (int round = 0; round < warm_rounds; ++round) operation();
    blocks_ = bytes_ = 0;
    double copies = 0;
    for (int round = 0; round < rounds; ++round) {
      const journey_t journey = operation();
      if (!journey.to) throw std::runtime_error(std::string(name) + ": nothing arrived");
      copies += journey.from != journey.to ? 1 : 0;
    }
    stages_.push_back({name, size, fan_out, static_cast<double>(blocks_) / rounds,
                       static_cast<double>(bytes_) / rounds, copies / rounds});
  }

  const std::size_t size;
  bool counts = true;

 private:
  std::vector<stage_t>& stages_;
  std::size_t blocks_ = 0;
  std::size_t bytes_ = 0;
};

/// A node with one vertex, through the C API.
class local_t {
 public:
  explicit local_t(meter_t& meter, std::uint32_t retention = TRACER_RETAIN_LAST)
      : size_(meter.size), payload_(meter.size) {
    const tracer_allocator_t allocator{
        [](void* ctx, std::size_t size) { return static_cast<meter_t*>(ctx)->try_alloc(size); },
        [](void*, void* block, std::size_t) { std::free(block); }, nullptr, &meter};
    auto options = TRACER_NODE_OPTIONS_INIT;
    options.allocator = &allocator;
    check(tracer_node_open(&options, &node_));
    auto policy = TRACER_VERTEX_OPTIONS_INIT;
    policy.retention = retention;
    policy.depth = retention == TRACER_RETAIN_N ? 4 : 0;
    check(tracer_vertex_open(node_, "/v", &policy, &vertices_.emplace_back()));
  }
  local_t(const local_t&) = delete;
  local_t& operator=(const local_t&) = delete;
  ~local_t() {
    for (tracer_sub_t* sub : subs_) tracer_unsubscribe(sub);
    for (tracer_vertex_t* vertex : vertices_) tracer_vertex_close(vertex);
    tracer_node_close(node_);
  }

  void add_callbacks(std::size_t count) {
    const auto note = [](void* ctx, const tracer_sample_t* sample) {
      static_cast<local_t*>(ctx)->heard_ = sample->data;
    };
    while (count-- != 0) {
      check(tracer_subscribe(node_, "/v", nullptr, note, this, &subs_.emplace_back()));
    }
  }
  void add_targets(std::size_t count) {
    while (count-- != 0) {
      const std::string path = "/t" + std::to_string(count);
      check(tracer_vertex_open(node_, path.c_str(), nullptr, &vertices_.emplace_back()));
      check(tracer_subscribe_into(node_, "/v", vertices_.back(), &subs_.emplace_back()));
    }
  }

  journey_t loan() {
    tracer_loan_t* loan = nullptr;
    tracer_mut_span_t span{};
    check(tracer_loan(vertices_[0], size_, &loan, &span));
    check(tracer_loan_publish(&loan, size_));
    return {span.data, std::exchange(heard_, nullptr)};
  }
  journey_t publish() {
    check(tracer_publish(vertices_[0], payload_.data(), size_));
    return {payload_.data(), std::exchange(heard_, nullptr)};
  }
  journey_t borrow() {
    check(tracer_publish_borrowed(vertices_[0], payload_.data(), size_, nullptr, nullptr));
    return {payload_.data(), std::exchange(heard_, nullptr)};
  }
  /// Where the last target's value is, or else the vertex's.
  const void* read() {
    const tracer_value_t* value = nullptr;
    check(tracer_read(vertices_.back(), 0, &value));
    return consume(value);
  }
  const void* newest_in_history() {
    std::array<const tracer_value_t*, 4> values{};
    std::size_t count = 0;
    check(tracer_history(vertices_[0], values.data(), values.size(), &count));
    const void* newest = nullptr;
    for (const tracer_value_t* value : std::span(values).first(count)) newest = consume(value);
    return newest;
  }

 private:
  static const void* consume(const tracer_value_t* value) {
    const void* data = tracer_value_bytes(value).data;
    tracer_value_release(value);
    return data;
  }

  std::size_t size_;
  std::vector<std::byte> payload_;
  tracer_node_t* node_ = nullptr;
  std::vector<tracer_vertex_t*> vertices_;
  std::vector<tracer_sub_t*> subs_;
  const void* heard_ = nullptr;
};

void measure_local(meter_t& meter) {
  for (const std::size_t count : {1, 8, 32}) {
    local_t local(meter);
    local.add_callbacks(count);
    meter.measure("local-cb", count, [&] { return local.loan(); });
  }
  for (const std::size_t count : {1, 8, 32}) {
    local_t local(meter);
    local.add_targets(count);
    meter.measure("local-target", count,
                  [&] { return journey_t{local.loan().from, local.read()}; });
  }
  local_t last(meter);
  last.add_callbacks(1);
  meter.measure("producer-own", 1, [&] { return last.publish(); });
  meter.measure("producer-borrow", 1, [&] { return last.borrow(); });
  const void* stored = last.loan().from;
  meter.measure("read", 1, [&] { return journey_t{stored, last.read()}; });

  local_t none(meter, TRACER_RETAIN_NONE);
  none.add_callbacks(1);
  meter.measure("retain-none", 1, [&] { return none.loan(); });
  meter.measure("retain-none-own", 1, [&] { return none.publish(); });

  local_t ring(meter, TRACER_RETAIN_N);
  ring.add_callbacks(1);
  meter.measure("retain-n", 1, [&] { return ring.loan(); });
  stored = ring.loan().from;
  meter.measure("history", 1, [&] { return journey_t{stored, ring.newest_in_history()}; });
}

const bytes_t vertex_key = as_bytes("\x01v");

template <class Rest>
void write_request(wire::writer_t& out, Rest rest) {
  out.nest(wire::type_t::fwd, [&] {
    out.number(static_cast<std::uint8_t>(wire::op_t::write));
    out.opaque(wire::type_t::path, vertex_key);
    rest();
  });
}

// From a value that has been made to its place in the link's queue.
void measure_egress(meter_t& meter) {
  memory_link_t link(meter);
  graph::vertex_t& vertex = *link.graph.open(vertex_key);
  wire::writer_t subscribe(meter);
  write_request(subscribe, [&] {
    wire::write_field(subscribe, {{{"subscribers", wire::level_t::mode_t::append}}});
    subscribe.opaque(wire::type_t::path, as_bytes("\x01s"));
    subscribe.nest(wire::type_t::subscriber, [] {});
  });
  link.receive(subscribe.bytes());
  link.queue.consume(link.queue.size());

  const auto value = graph::value_ref_t::adopt(graph::value_t::allocate(meter, meter.size));
  meter.measure("egress-queued", 1, [&] {
    graph::delivery_t delivery(*graph::value_ref_t(value).leak(), vertex);
    graph::publish(vertex, delivery);
    std::array<bytes_t, 4> pieces;
    const std::size_t count = link.queue.gather(pieces);
    const void* last = count != 0 ? pieces[count - 1].last(meter.size).data() : nullptr;
    link.queue.consume(link.queue.size());
    return journey_t{value->payload().data(), last};
  });
}

// From a frame that has been received, in two reads of a stream, to the vertex's slot.
void measure_ingress(meter_t& meter, const char* name, std::size_t share_threshold) {
  memory_link_t link(meter);
  const graph::vertex_policy_t policy{.share_threshold_bytes = share_threshold};
  const graph::vertex_t& vertex = *link.graph.open_held(vertex_key, &policy);
  wire::writer_t stream(meter);
  stream.extend(4);
  write_request(stream, [&] {
    stream.opaque(wire::type_t::path, {});
    stream.opaque(wire::type_t::value, std::vector<std::byte>(meter.size));
  });
  const mut_bytes_t bytes = stream.bytes();
  wire::store(bytes.data(), static_cast<std::uint32_t>(bytes.size() - 4));

  net::stream_reader_t reader(meter, bytes.size());
  meter.counts = false;
  meter.measure(name, 1, [&] {
    journey_t journey{};
    const auto sink = [&](bytes_t frame, graph::value_t* block) {
      meter.counts = true;
      link.receive(frame, block);
      meter.counts = false;
      const graph::value_ref_t value = vertex.slot.load();
      journey = {frame.last(meter.size).data(), value ? value->payload().data() : nullptr};
    };
    (void)reader.feed(bytes.first(bytes.size() - 1), sink);
    (void)reader.feed(bytes.last(1), sink);
    return journey;
  });
  meter.counts = true;
}

}  // namespace

std::vector<stage_t> measure_stages(std::size_t size) {
  std::vector<stage_t> stages;
  meter_t meter(size, stages);
  measure_local(meter);
  measure_egress(meter);
  measure_ingress(meter, "ingress-copy", SIZE_MAX);
  measure_ingress(meter, "ingress", config_t::kShareThresholdBytes);
  return stages;
}

}  // namespace tr::bench
