// Shapes with a second thread.
#include <pthread.h>

#include <atomic>
#include <functional>
#include <future>

#include "rig.hpp"
#include "shapes.hpp"

namespace tr::bench::shapes {
namespace {

/// Keeps the calling thread on the `nth` processor that this process may use, if it has that many.
void pin(int nth) {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (!CPU_ISSET(cpu, &allowed) || nth-- != 0) continue;
    CPU_ZERO(&allowed);
    CPU_SET(cpu, &allowed);
    pthread_setaffinity_np(pthread_self(), sizeof allowed, &allowed);
    return;
  }
}

using step_t = std::function<void()>;

/// Times `timed` on one core while `beside`, if there is one, repeats on another. `release` ends a
/// wait that `beside` may be in.
double time_beside(const step_t& timed, const step_t& beside, const step_t& release = {}) {
  std::atomic<bool> started = !beside;
  std::atomic<bool> done = false;
  auto other = std::async(std::launch::async, [&] {
    pin(1);
    started = true;
    while (beside && !done.load(std::memory_order_relaxed)) beside();
  });
  auto time = std::async(std::launch::async, [&] {
    pin(0);
    while (!started) std::this_thread::yield();
    return time_each(std::cref(timed));
  });
  time.wait();
  done = true;
  if (release) release();
  other.get();
  return time.get();
}

/// The time per step when one thread runs `first`, and with two the other runs `second`.
double share(std::size_t threads, const step_t& first, const step_t& second) {
  if (threads == 1) return time_beside(first, {});
  return 1 / ((1 / time_beside(first, second)) + (1 / time_beside(second, first)));
}

void ignore(void* /*ctx*/, const tracer_sample_t* /*sample*/) {}

void read(tracer_vertex_t* vertex) {
  const tracer_value_t* value = nullptr;
  check(tracer_read(vertex, 0, &value));
  tracer_value_release(value);
}

void lend(tracer_vertex_t* vertex) {
  tracer_loan_t* loan = nullptr;
  tracer_mut_span_t span;
  check(tracer_loan(vertex, 64, &loan, &span));
  check(tracer_loan_publish(&loan, span.len));
}

// Neighbours that were opened one after the other may share a cache line, depending on where the
// heap puts them. This is the time of the worst among several such pairs.
template <class Step>
double worst_neighbours(std::size_t threads, std::size_t count, Step step) {
  double worst = 0;
  for (std::size_t at = 1; at < count; ++at) {
    worst = std::max(worst, share(threads, [&] { step(at - 1); }, [&] { step(at); }));
  }
  return worst;
}

constexpr std::size_t kNeighbours = 6;

template <void (*kStep)(tracer_vertex_t*)>
double separate_vertices(std::size_t threads) {
  rig_t rig;
  const auto vertices = rig.fill_children("/a", kNeighbours);
  rig.subscribe("/a", ignore, nullptr);
  return worst_neighbours(threads, kNeighbours, [&](std::size_t at) { kStep(vertices[at]); });
}

double separate_queues(std::size_t threads) {
  rig_t rig;
  const auto vertices = rig.open_children("/a", kNeighbours);
  std::vector<tracer_sub_t*> subs(kNeighbours);
  for (std::size_t at = 0; at < kNeighbours; ++at) subs[at] = rig.pull("/a/v" + std::to_string(at));
  return worst_neighbours(threads, kNeighbours, [&](std::size_t at) {
    publish(vertices[at]);
    drain(subs[at], 1);
  });
}

template <void (*kStep)(tracer_vertex_t*)>
double one_vertex(std::size_t threads) {
  rig_t rig;
  tracer_vertex_t* vertex = rig.fill_children("/a", 1)[0];
  rig.subscribe("/a", ignore, nullptr);
  return share(threads, [&] { kStep(vertex); }, [&] { kStep(vertex); });
}

template <void (*kTimed)(tracer_vertex_t*), void (*kBeside)(tracer_vertex_t*)>
double against(std::size_t count) {
  rig_t rig;
  const auto vertices = rig.fill_children("/a", count);
  const auto each = [&](auto step) {
    for (tracer_vertex_t* vertex : vertices) step(vertex);
  };
  return time_beside([&] { each(kTimed); }, [&] { each(kBeside); }) / static_cast<double>(count);
}

double released_elsewhere(std::size_t size) {
  rig_t rig;
  tracer_vertex_options_t options = TRACER_VERTEX_OPTIONS_INIT;
  options.wait_ns = TRACER_FOREVER;
  tracer_vertex_t* vertex = rig.open("/a", &options);
  tracer_sub_t* sub = rig.pull("/a");
  const std::vector<char> payload(size);
  std::array<tracer_sample_t, 64> samples;
  const auto take = [&] {
    std::size_t taken = 0;
    tracer_take(sub, samples.data(), samples.size(), &taken, TRACER_FOREVER);
    tracer_samples_release(samples.data(), taken);
  };
  return time_beside([&] { check(tracer_publish(vertex, payload.data(), size)); }, take,
                     [&] { tracer_node_shutdown(rig.node()); });
}

template <bool kTimesPublisher>
double churn(std::size_t vertices) {
  rig_t rig;
  tracer_vertex_t* vertex = rig.open_children("/a", vertices)[0];
  for (std::size_t at = 0; at < vertices; ++at) {
    rig.subscribe("/a/v" + std::to_string(at), ignore, nullptr);
  }
  const step_t traffic = [&] { publish(vertex); };
  const step_t come_and_go = [&] {
    tracer_sub_t* sub = nullptr;
    check(tracer_subscribe(rig.node(), "/a", nullptr, ignore, nullptr, &sub));
    tracer_unsubscribe(sub);
  };
  return kTimesPublisher ? time_beside(traffic, come_and_go) : time_beside(come_and_go, traffic);
}

double await_traffic(std::size_t size) {
  rig_t rig;
  tracer_vertex_t* vertex = rig.open("/a");
  const std::vector<char> payload(size);
  const auto await = [&] {
    const tracer_value_t* value = nullptr;
    check(tracer_await(vertex, TRACER_FOREVER, &value));
    tracer_value_release(value);
  };
  return time_beside(await, [&] { check(tracer_publish(vertex, payload.data(), size)); });
}

double round_trip(std::size_t size) {
  rig_t rig;
  tracer_vertex_t* ping = rig.open("/ping");
  tracer_vertex_t* pong = rig.open("/pong");
  tracer_sub_t* pings = rig.pull("/ping");
  tracer_sub_t* pongs = rig.pull("/pong");
  const std::vector<char> payload(size);
  const auto ask = [&] {
    check(tracer_publish(ping, payload.data(), size));
    drain(pongs, 1);
  };
  const auto answer = [&] {
    tracer_sample_t sample;
    std::size_t taken = 0;
    if (tracer_take(pings, &sample, 1, &taken, TRACER_FOREVER) != TRACER_OK) return;
    check(tracer_publish_value(pong, sample.value));
    tracer_samples_release(&sample, 1);
  };
  return time_beside(ask, answer, [&] { tracer_node_shutdown(rig.node()); });
}

}  // namespace

std::vector<series_t> thread_series() {
  constexpr double kGoal = 1.8;
  return {{"Publish on separate vertices", separate_vertices<publish>, kGoal},
          {"Loan on separate vertices", separate_vertices<lend>, kGoal},
          {"Read separate vertices", separate_vertices<read>, kGoal},
          {"Publish and pull on separate vertices", separate_queues, kGoal},
          {"Publish on one vertex", one_vertex<publish>},
          {"Read one vertex", one_vertex<read>}};
}

std::vector<shape_t> traffic_shapes() {
  return {
      {"Publish n vertices against a reader", "value", 10, against<publish, read>},
      {"Read n vertices against a writer", "value", 10, against<read, publish>},
      {"Hand n bytes to a thread that releases them", "value", 16, released_elsewhere},
      {"Round trip of n bytes between threads", "round trip", 16, round_trip},
      {"Await n bytes in traffic", "await", 16, await_traffic},
      {"Subscribe and unsubscribe in traffic, among n", "pair", 1000, churn<false>},
      {"Publish while subscribers come and go, among n", "value", 1000, churn<true>},
  };
}

}  // namespace tr::bench::shapes
