// The work that is measured, and the goal for each piece.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace tr::bench {

enum class transport_t { inproc, domain, tcp };
enum class work_t { publish, targets, read, round_trip, stream };

/// Tracer's speed as a multiple of the fastest of some other arms.
struct goal_t {
  std::vector<std::string> against;
  double factor = 0;  ///< 0 shows the ratio and sets no goal
};

struct row_t {
  std::string name;
  transport_t transport;
  work_t work;
  std::size_t size;
  std::size_t subscribers = 1;
  bool loaned = false;
  bool paced = false;         ///< one round trip a millisecond
  std::string baseline = {};  ///< a row whose `tracer` arm runs beside this one, under that name
  std::vector<goal_t> goals = {};
};

const std::vector<row_t>& all_rows();

/// Throws if there is no such row.
const row_t& find_row(const std::string& name);

}  // namespace tr::bench
