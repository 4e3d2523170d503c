#pragma once

#include <cstddef>
#include <string>
#include <vector>

// What users do within one process, in shapes and sizes that no row was tuned for.
namespace tr::bench::shapes {

/// Sets up work of size `n`, and returns the nanoseconds that one unit of it takes.
using measure_t = double (*)(std::size_t n);

/// Work whose unit should cost the same at its usual `n` and at ten times that.
struct shape_t {
  const char* name;
  const char* unit;
  std::size_t usual;
  measure_t measure;
};

/// Work that is measured at each of a range of `n`.
struct series_t {
  const char* name;
  measure_t measure;
  double goal = 0;
};

[[nodiscard]] std::vector<shape_t> tree_shapes();
[[nodiscard]] std::vector<shape_t> queue_shapes();
[[nodiscard]] std::vector<shape_t> peer_shapes();
[[nodiscard]] std::vector<shape_t> traffic_shapes();
/// `n` is the payload's size.
[[nodiscard]] std::vector<series_t> size_series();
/// `n` is how many threads share the work, and the goal how much faster two are than one.
[[nodiscard]] std::vector<series_t> thread_series();

/// Markdown tables of the shapes whose name contains one of `filters`, or of all with none.
[[nodiscard]] std::string report(const std::vector<std::string>& filters, int rounds);

}  // namespace tr::bench::shapes
