// Shapes in which values are kept: pull subscriptions and histories.
#include <algorithm>

#include "rig.hpp"
#include "shapes.hpp"

namespace tr::bench::shapes {
namespace {

double backlog(std::size_t depth) {
  rig_t rig;
  tracer_vertex_t* vertex = rig.open("/a");
  tracer_sub_t* sub = rig.pull("/a");
  return time_each(depth, [&] {
    for (std::size_t at = 0; at < depth; ++at) publish(vertex);
    drain(sub, depth);
  });
}

double pull_subscriptions(std::size_t count) {
  rig_t rig;
  tracer_vertex_t* vertex = rig.open("/a");
  std::vector<tracer_sub_t*> subs(count);
  std::ranges::generate(subs, [&] { return rig.pull("/a"); });
  return time_each(count, [&] {
    publish(vertex);
    for (tracer_sub_t* sub : subs) drain(sub, 1);
  });
}

template <std::uint32_t kFlags>
double pull_in_turn(std::size_t count) {
  rig_t rig;
  const auto vertices = rig.open_children("/a", count);
  tracer_sub_t* sub = rig.pull("/a", kFlags);
  return time_each(count, [&] {
    std::ranges::for_each(vertices, publish);
    drain(sub, count);
  });
}

tracer_vertex_t* open_full_history(rig_t& rig, std::size_t depth) {
  tracer_vertex_options_t options = TRACER_VERTEX_OPTIONS_INIT;
  options.retention = TRACER_RETAIN_N;
  options.depth = static_cast<std::uint32_t>(depth);
  tracer_vertex_t* vertex = rig.open("/a", &options);
  for (std::size_t at = 0; at < depth; ++at) publish(vertex);
  return vertex;
}

double publish_to_history(std::size_t depth) {
  rig_t rig;
  tracer_vertex_t* vertex = open_full_history(rig, depth);
  rig.count("/a");
  return rig.time_heard(1, [&] { publish(vertex); });
}

double read_history(std::size_t depth) {
  rig_t rig;
  tracer_vertex_t* vertex = open_full_history(rig, depth);
  std::vector<const tracer_value_t*> values(depth);
  return time_each(depth, [&] {
    std::size_t count = 0;
    check(tracer_history(vertex, values.data(), values.size(), &count));
    expect(count == depth);
    std::ranges::for_each(values, tracer_value_release);
  });
}

}  // namespace

std::vector<shape_t> queue_shapes() {
  return {
      {"Pull from a backlog of n", "value", 1000, backlog},
      {"Pull through n subscriptions", "sample", 100, pull_subscriptions},
      {"Pull n vertices in turn", "value", 1000, pull_in_turn<0>},
      {"Pull the latest of n vertices", "value", 1000, pull_in_turn<TRACER_SUB_LATEST>},
      {"Publish to a history of n", "value", 100, publish_to_history},
      {"Read a history of n", "value", 100, read_history},
  };
}

}  // namespace tr::bench::shapes
