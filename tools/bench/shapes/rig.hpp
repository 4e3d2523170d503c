#pragma once

#include <tracer.h>

#include <array>
#include <chrono>
#include <stdexcept>
#include <string>
#include <vector>

namespace tr::bench::shapes {

inline void check(tracer_status_t status) {
  if (status != TRACER_OK) [[unlikely]] {
    throw std::runtime_error(status < 0 ? tracer_last_error() : "a value was lost");
  }
}

inline void expect(bool holds) {
  if (!holds) throw std::runtime_error("the wrong number of values arrived");
}

inline void publish(tracer_vertex_t* vertex) {
  static constexpr std::array<char, 16> payload{};
  check(tracer_publish(vertex, payload.data(), payload.size()));
}

/// A sample callback that adds one to the `std::size_t` at `ctx`.
void count_sample(void* ctx, const tracer_sample_t* sample);

/// Takes and releases `count` samples, waiting for them.
void drain(tracer_sub_t* sub, std::size_t count);

/// The nanoseconds that a call of `step` takes, over 10 ms of them after a warm-up.
template <class Step>
double time_each(Step step) {
  using clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds kEnough(10);
  step();
  for (std::size_t calls = 1;;) {
    const auto start = clock::now();
    for (std::size_t call = 0; call < calls; ++call) step();
    const std::chrono::duration<double, std::nano> time = clock::now() - start;
    if (time >= kEnough) return time.count() / static_cast<double>(calls);
    calls = time * 10 < kEnough ? calls * 4
                                : static_cast<std::size_t>(kEnough * calls * 1.2 / time) + 1;
  }
}

/// The same for a step that does `units` of work.
template <class Step>
double time_each(std::size_t units, Step step) {
  return time_each(step) / static_cast<double>(units);
}

/// A node, and the handles that were opened through it.
class rig_t {
 public:
  rig_t() { check(tracer_node_open(nullptr, &node_)); }
  ~rig_t();
  rig_t(const rig_t&) = delete;
  rig_t& operator=(const rig_t&) = delete;

  [[nodiscard]] tracer_node_t* node() const { return node_; }
  tracer_vertex_t* open(const std::string& path, const tracer_vertex_options_t* options = nullptr);
  /// Opens `parent`/v0, `parent`/v1 and so on.
  std::vector<tracer_vertex_t*> open_children(const std::string& parent, std::size_t count);
  /// The same, each with a value.
  std::vector<tracer_vertex_t*> fill_children(const std::string& parent, std::size_t count);

  void subscribe(const std::string& path, tracer_sample_fn fn, void* ctx);
  void subscribe_into(const std::string& path, tracer_vertex_t* target);
  tracer_sub_t* pull(const std::string& path, std::uint32_t flags = 0);
  /// Adds a callback that counts in `heard`, for one publishing thread.
  void count(const std::string& path) { subscribe(path, count_sample, &heard); }

  /// Times `step`, which must bring the counting callbacks `values` each time, for one of them.
  template <class Step>
  double time_heard(std::size_t values, Step step) {
    std::size_t expected = heard;
    const double time = time_each(values, [&] {
      step();
      expected += values;
    });
    expect(heard == expected);
    return time;
  }

  std::size_t heard = 0;

 private:
  tracer_node_t* node_ = nullptr;
  std::vector<tracer_vertex_t*> vertices_;
  std::vector<tracer_sub_t*> subs_;
};

}  // namespace tr::bench::shapes
