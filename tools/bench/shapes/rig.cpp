#include "rig.hpp"

#include <algorithm>

namespace tr::bench::shapes {

void count_sample(void* ctx, const tracer_sample_t* /*sample*/) {
  ++*static_cast<std::size_t*>(ctx);
}

void drain(tracer_sub_t* sub, std::size_t count) {
  constexpr std::int64_t kPatience = 5'000'000'000;
  std::array<tracer_sample_t, 64> samples;
  for (std::size_t taken = 0; count != 0; count -= taken) {
    check(tracer_take(sub, samples.data(), std::min(count, samples.size()), &taken, kPatience));
    tracer_samples_release(samples.data(), taken);
  }
}

rig_t::~rig_t() {
  tracer_node_close(node_);
  for (tracer_sub_t* sub : subs_) tracer_unsubscribe(sub);
  for (tracer_vertex_t* vertex : vertices_) tracer_vertex_close(vertex);
}

tracer_vertex_t* rig_t::open(const std::string& path, const tracer_vertex_options_t* options) {
  check(tracer_vertex_open(node_, path.c_str(), options, &vertices_.emplace_back()));
  return vertices_.back();
}

std::vector<tracer_vertex_t*> rig_t::open_children(const std::string& parent, std::size_t count) {
  std::vector<tracer_vertex_t*> children(count);
  for (std::size_t at = 0; at < count; ++at)
    children[at] = open(parent + "/v" + std::to_string(at));
  return children;
}

std::vector<tracer_vertex_t*> rig_t::fill_children(const std::string& parent, std::size_t count) {
  std::vector<tracer_vertex_t*> children = open_children(parent, count);
  std::ranges::for_each(children, publish);
  return children;
}

void rig_t::subscribe(const std::string& path, tracer_sample_fn fn, void* ctx) {
  check(tracer_subscribe(node_, path.c_str(), nullptr, fn, ctx, &subs_.emplace_back()));
}

void rig_t::subscribe_into(const std::string& path, tracer_vertex_t* target) {
  check(tracer_subscribe_into(node_, path.c_str(), target, &subs_.emplace_back()));
}

tracer_sub_t* rig_t::pull(const std::string& path, std::uint32_t flags) {
  tracer_sub_options_t options = TRACER_SUB_OPTIONS_INIT;
  options.flags = flags;
  check(tracer_subscribe(node_, path.c_str(), &options, nullptr, nullptr, &subs_.emplace_back()));
  return subs_.back();
}

}  // namespace tr::bench::shapes
