#pragma once

#include <tracer.h>

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>

#include "common/node.hpp"
#include "common/output.hpp"
#include "common/time.hpp"

namespace tr::tools::sub {

/// Measures each path's traffic, and reports on it once a second.
class stats_t {
 public:
  stats_t(bool as_json, const node_t& node, output_t& output);

  /// Counts samples that were received just now.
  void add(std::span<const tracer_sample_t> samples);

  [[nodiscard]] instant_t next_report() const noexcept;

  /// Prints a line for each path heard so far.
  void report();

  /// Reports on what came since the last report, if anything did.
  void finish();

 private:
  /// What a path received since the last report. A gap is the time from one value to the next.
  struct window_t {
    std::uint64_t values = 0;
    std::uint64_t bytes = 0;
    std::uint64_t gaps = 0;
    double gap_sum = 0;
    double gap_squares = 0;
  };
  struct traffic_t {
    std::uint64_t count = 0;
    std::uint64_t lost = 0;
    instant_t last;
    window_t window;
  };

  void print(const std::string& path, const traffic_t& traffic);

  bool as_json_;
  const node_t& node_;
  output_t& output_;
  std::map<std::string, traffic_t, std::less<>> paths_;
  instant_t window_start_;
};

}  // namespace tr::tools::sub
