// Runs rows with their arms interleaved, and sums up the rounds.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "conductor.hpp"
#include "rows.hpp"

namespace tr::bench {

struct settings_t {
  std::vector<std::string> row_filters;  ///< globs, or parts of a name; none selects all
  std::vector<std::string> arm_filters;  ///< globs
  int rounds = 5;
  double seconds = 0.15;
  std::size_t size = 0;  ///< 0 keeps each row's own
  pinning_t pinning = pinning_t::pinned;
  std::optional<host_port_t> server;
};

struct ratio_t {
  std::string against;
  std::optional<double> speed;  ///< above 1 is faster; nothing if either arm has no result
  std::optional<double> goal;

  bool met() const { return speed && goal && *speed >= *goal; }
};

struct arm_result_t {
  std::string name;
  trial_t trial;
  std::vector<measurement_t> rounds = {};
  std::string error = {};  ///< one failed round voids them all

  measurement_t median = {};
  double fastest = 0;
  double slowest = 0;
  std::vector<ratio_t> ratios = {};
};

struct row_result_t {
  const row_t* row;
  std::size_t size;
  std::vector<arm_result_t> arms;
};

/// The rows and arms that `settings` selects, not yet run.
std::vector<row_result_t> select_rows(const settings_t& settings);

void measure(row_result_t& result, const settings_t& settings);

/// Fills in each arm's median, range and ratios from its rounds.
void summarise(row_result_t& result);

}  // namespace tr::bench
