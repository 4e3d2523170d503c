// Shapes of the tree: how deep, how wide, and how many subscribers.
#include <algorithm>
#include <cstring>

#include "rig.hpp"
#include "shapes.hpp"

namespace tr::bench::shapes {
namespace {

double levels_up(std::size_t levels) {
  rig_t rig;
  std::string path;
  for (std::size_t level = 0; level < levels; ++level) path += "/a";
  tracer_vertex_t* leaf = rig.open(path);
  rig.count("/");
  return rig.time_heard(1, [&] { publish(leaf); }) / static_cast<double>(levels);
}

double in_turn(std::size_t count) {
  rig_t rig;
  const auto vertices = rig.open_children("/a", count);
  rig.count("/a");
  return rig.time_heard(count, [&] { std::ranges::for_each(vertices, publish); });
}

double in_turn_with_paths(std::size_t count) {
  rig_t rig;
  const auto vertices = rig.open_children("/a", count);
  const auto read_path = [](void* heard, const tracer_sample_t* sample) {
    if (tracer_sample_path(sample)[1] == 'a') count_sample(heard, sample);
  };
  rig.subscribe("/a", read_path, &rig.heard);
  return rig.time_heard(count, [&] { std::ranges::for_each(vertices, publish); });
}

double read_in_turn(std::size_t count) {
  rig_t rig;
  const auto vertices = rig.fill_children("/a", count);
  return time_each(count, [&] {
    for (tracer_vertex_t* vertex : vertices) {
      const tracer_value_t* value = nullptr;
      check(tracer_read(vertex, 0, &value));
      tracer_value_release(value);
    }
  });
}

double callbacks(std::size_t count) {
  rig_t rig;
  tracer_vertex_t* vertex = rig.open("/a");
  for (std::size_t at = 0; at < count; ++at) rig.count("/a");
  return rig.time_heard(count, [&] { publish(vertex); });
}

double targets(std::size_t count) {
  rig_t rig;
  tracer_vertex_t* vertex = rig.open("/a");
  for (tracer_vertex_t* target : rig.open_children("/b", count)) rig.subscribe_into("/a", target);
  return time_each(count, [&] { publish(vertex); });
}

double start_with_current(std::size_t count) {
  rig_t rig;
  rig.fill_children("/a", count);
  tracer_sub_options_t options = TRACER_SUB_OPTIONS_INIT;
  options.flags = TRACER_SUB_CURRENT;
  return rig.time_heard(count, [&] {
    tracer_sub_t* sub = nullptr;
    check(tracer_subscribe(rig.node(), "/a", &options, count_sample, &rig.heard, &sub));
    tracer_unsubscribe(sub);
  });
}

double branch_write(std::size_t count) {
  rig_t rig;
  tracer_vertex_t* parent = rig.open("/a");
  std::vector<char> frame(64 * (count + 1));
  tracer_tlv_writer_t out{frame.data(), frame.size(), 0, TRACER_OK};
  const std::size_t branch = tracer_tlv_begin(&out, TRACER_TLV_POINT);
  tracer_tlv_put(&out, TRACER_TLV_NAME, "a", 1);
  for (std::size_t at = 0; at < count; ++at) {
    const std::string name = std::string("v").append(std::to_string(at));
    const std::size_t leaf = tracer_tlv_begin(&out, TRACER_TLV_POINT);
    tracer_tlv_put(&out, TRACER_TLV_NAME, name.data(), name.size());
    tracer_tlv_put(&out, TRACER_TLV_VALUE, &at, sizeof at);
    tracer_tlv_end(&out, leaf);
    rig.count("/a/" + name);
  }
  tracer_tlv_end(&out, branch);
  check(out.status);
  return rig.time_heard(count, [&] { check(tracer_publish_tlv(parent, frame.data(), out.len)); });
}

double assign_and_propagate(std::size_t count) {
  rig_t rig;
  tracer_vertex_t* parent = rig.open("/a");
  const auto vertices = rig.open_children("/a", count);
  rig.count("/a");
  return rig.time_heard(count, [&] {
    for (tracer_vertex_t* vertex : vertices) check(tracer_assign(vertex, &count, sizeof count));
    check(tracer_propagate(parent, 0));
  });
}

double list(std::size_t count) {
  rig_t rig;
  rig.open_children("/a", count);
  const auto note = [](void* heard, const char*) { count_sample(heard, nullptr); };
  return rig.time_heard(count, [&] { check(tracer_list(rig.node(), "/a", note, &rig.heard)); });
}

double inspect(std::size_t count) {
  rig_t rig;
  rig.fill_children("/a", count);
  const auto note = [](void* heard, const tracer_record_t* record) {
    if (record->value_len != 0) count_sample(heard, nullptr);
  };
  return rig.time_heard(count, [&] {
    check(tracer_inspect(rig.node(), "/a", TRACER_INSPECT_ALL, 0, note, &rig.heard));
  });
}

double whole_life(std::size_t count) {
  return time_each(count, [&] {
    rig_t rig;
    rig.fill_children("/a", count);
    for (std::size_t at = 0; at < count; ++at) rig.count("/a/v" + std::to_string(at));
  });
}

}  // namespace

std::vector<shape_t> tree_shapes() {
  return {
      {"Publish to a subscriber n levels up", "level", 10, levels_up},
      {"Publish n vertices in turn", "value", 10'000, in_turn},
      {"Publish n in turn, reading their paths", "value", 10'000, in_turn_with_paths},
      {"Read n vertices in turn", "value", 10'000, read_in_turn},
      {"Publish to n callbacks", "callback", 32, callbacks},
      {"Publish to n targets", "target", 32, targets},
      {"Subscribe to n current values", "value", 1000, start_with_current},
      {"Write a branch of n", "value", 1000, branch_write},
      {"Assign and propagate n", "value", 1000, assign_and_propagate},
      {"List n children", "child", 1000, list},
      {"Inspect n vertices", "vertex", 1000, inspect},
      {"Open, fill and close a node of n", "vertex", 1000, whole_life},
  };
}

}  // namespace tr::bench::shapes
