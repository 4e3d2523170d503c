#include "counts.hpp"

#include <fmt/format.h>
#include <tracer.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <fstream>
#include <stdexcept>

#include "apart.hpp"
#include "stages.hpp"

namespace tr::bench {
namespace {

enum column_t : std::size_t { bare_bytes, full_bytes, open_ns, subscribe_ns, retire_ns, columns };
using costs_t = std::array<double, columns>;

void check(tracer_status_t status) {
  if (status != TRACER_OK) throw std::runtime_error(tracer_last_error());
}

double resident_bytes() {
  double all = 0;
  double resident = 0;
  std::ifstream("/proc/self/statm") >> all >> resident;
  return resident * static_cast<double>(sysconf(_SC_PAGESIZE));
}

template <class Step>
double time_each(std::size_t count, Step step) {
  const auto start = std::chrono::steady_clock::now();
  for (std::size_t index = 0; index < count; ++index) step(index);
  const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
  return time.count() / static_cast<double>(count);
}

// It closes nothing, since its process ends next.
costs_t measure_tree(std::size_t count, std::size_t per_parent) {
  std::vector<std::array<char, 24>> paths(count);
  for (std::size_t index = 0; index < count; ++index) {
    fmt::format_to(paths[index].data(), "/g{}/v{}", index / per_parent, index % per_parent);
  }
  std::vector<tracer_vertex_t*> vertices(count);
  tracer_node_t* node = nullptr;
  check(tracer_node_open(nullptr, &node));
  const double before = resident_bytes();
  const auto bytes_each = [&] { return (resident_bytes() - before) / static_cast<double>(count); };

  costs_t costs{};
  costs[open_ns] = time_each(count, [&](std::size_t index) {
    check(tracer_vertex_open(node, paths[index].data(), nullptr, &vertices[index]));
  });
  costs[bare_bytes] = bytes_each();
  costs[subscribe_ns] = time_each(count, [&](std::size_t index) {
    tracer_sub_t* sub = nullptr;
    const auto ignore = [](void*, const tracer_sample_t*) {};
    check(tracer_subscribe(node, paths[index].data(), nullptr, ignore, nullptr, &sub));
  });
  const std::array<char, 16> payload{};
  for (tracer_vertex_t* vertex : vertices) {
    check(tracer_publish(vertex, payload.data(), payload.size()));
  }
  costs[full_bytes] = bytes_each();
  costs[retire_ns] =
      time_each(count, [&](std::size_t index) { check(tracer_retire(node, paths[index].data())); });
  return costs;
}

}  // namespace

std::string report_allocations() {
  std::string out = "stage              size   K  blocks    bytes  copies\n";
  for (const std::size_t size : {16, 4096, 65536}) {
    for (const stage_t& stage : measure_stages(size)) {
      out += fmt::format("{:16} {:6} {:3} {:7.3f} {:8.1f} {:7g}\n", stage.name, stage.size,
                         stage.fan_out, stage.blocks, stage.bytes, stage.copies);
    }
  }
  return out;
}

std::string report_vertices(int rounds) {
  struct tree_t {
    std::size_t count;
    std::size_t per_parent;
    std::vector<costs_t> runs{};
  };
  std::array<tree_t, 4> trees{
      {{100'000, 1000}, {1'000'000, 1000}, {100'000, 100'000}, {1'000'000, 1'000'000}}};
  for (int round = 0; round < rounds; ++round) {
    for (tree_t& tree : trees) {
      tree.runs.push_back(run_apart([&] { return measure_tree(tree.count, tree.per_parent); }));
    }
  }
  std::string out =
      "| Vertices | Per parent | Bare B | With subscription and value B | Open ns | Subscribe ns "
      "| Retire ns |\n| ---: | ---: | ---: | ---: | ---: | ---: | ---: |\n";
  for (tree_t& tree : trees) {
    out += fmt::format("| {} | {} |", tree.count, tree.per_parent);
    for (std::size_t column = 0; column < columns; ++column) {
      std::ranges::sort(tree.runs, {}, [&](const costs_t& run) { return run[column]; });
      out += fmt::format(" {:.0f} |", tree.runs[tree.runs.size() / 2][column]);
    }
    out += '\n';
  }
  return out;
}

}  // namespace tr::bench
