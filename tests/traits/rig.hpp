#pragma once

#include <functional>
#include <tracer/graph/dispatch.hpp>
#include <tracer/graph/graph.hpp>

#include "support/counting_source.hpp"
#include "support/test.hpp"

/// Skips the test in a configuration that lacks what it needs.
#define NEEDS(provided) \
  if (!(provided)) return _skip(__FILE__, __LINE__)

namespace tr::graph {

/// Several threads may publish and read.
inline constexpr bool kThreads = mem::guard_t::kExcludesThreads;
/// A callback may unsubscribe.
inline constexpr bool kReentry = reclaimer_t::kIsReentrant;
/// Edges may change while another thread delivers.
inline constexpr bool kGracePeriods = kThreads && reclaimer_t::kCoversAllThreads;

/// An application's context. It is plain data, so a sanitizer sees a hook that races a callback.
struct listener_t {
  std::function<void(std::uint64_t)> on_value;
  std::function<void()> on_release;
  std::atomic<int> heard = 0;
  std::atomic<int> heard_after_release = 0;
  int releases = 0;
  edge_t* edge = nullptr;
};

/// A value holds its number twice, so that one read after it was freed or reused shows.
inline std::uint64_t number_in(const value_t& value) {
  const std::byte* bytes = value.payload().data();
  const auto number = wire::load<std::uint64_t>(bytes);
  return number == ~wire::load<std::uint64_t>(bytes + sizeof number) ? number : UINT64_MAX;
}

inline bool publish_number(mem::block_source_t& source, vertex_t& vertex, std::uint64_t number) {
  value_t* value = value_t::allocate(source, 2 * sizeof number);
  if (!value) return false;
  wire::store(wire::store(value->fill().data(), number), ~number);
  delivery_t delivery(*value, vertex);
  return !failed(publish(vertex, delivery));
}

/// A graph with the vertex /a, whose memory must all come back.
class rig_t {
 public:
  static bytes_t key() { return as_bytes("\1a"); }

  void publish(std::uint64_t number) { publish_number(source, vertex, number); }

  /// With a `target`, values are stored there and the listener hears none.
  void subscribe(listener_t& listener, vertex_t* target = nullptr) {
    listener.edge = mem::create<listening_edge_t>(source, source, listener, target);
    if (failed(graph.attach(key(), *listener.edge))) std::abort();
  }

  void unsubscribe(listener_t& listener) {
    const section_t section;
    if (listener.edge->close()) graph.detach(*listener.edge);
  }

  test::counting_source_t source;
  graph_t graph{source, {}};
  vertex_t& vertex = *graph.open(key());

 private:
  class listening_edge_t final : public edge_t {
   public:
    listening_edge_t(mem::block_source_t& source, listener_t& listener, vertex_t* target)
        : edge_t(on_sample, target ? static_cast<void*>(target) : &listener, target ? kTarget : 0),
          source_(source),
          listener_(listener) {}

   private:
    static void on_sample(void* ctx, const sample_t* sample) {
      auto& listener = *static_cast<listener_t*>(ctx);
      listener.heard.fetch_add(1, std::memory_order_relaxed);
      if (listener.on_value) listener.on_value(number_in(*sample->value));
      if (listener.releases != 0) ++listener.heard_after_release;
    }
    void reclaim() noexcept override {
      ++listener_.releases;
      if (listener_.on_release) listener_.on_release();
      release();
    }
    void destroy() noexcept override { mem::destroy(source_, this); }

    mem::block_source_t& source_;
    listener_t& listener_;
  };
};

}  // namespace tr::graph
