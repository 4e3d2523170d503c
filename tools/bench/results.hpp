// Runs rows with their arms interleaved, and sums up the rounds.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "conductor.hpp"
#include "rows.hpp"

namespace tr::bench {

struct settings_t {
  std::vector<std::string> row_filters;  ///< globs, or parts of a name; none selects all
  std::vector<std::string> except;       ///< rows to leave out, likewise
  std::vector<std::string> arm_filters;  ///< globs
  int rounds = 5;
  double seconds = 0.1;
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

/// An arm against itself in the row before, in a series.
struct step_t {
  /// How far a cost may stray from what its neighbour's and its work would explain.
  static constexpr double tolerance = 1.5;

  std::string from;
  double cost;  ///< as a multiple of that row's, in the median round
  double load;

  bool grows() const { return cost > load * tolerance; }
  /// The row before does less work, and takes longer.
  bool follows_cliff() const { return cost * tolerance < 1; }
};

struct arm_result_t {
  std::string name;
  trial_t trial;
  bool is_peer = false;
  std::vector<measurement_t> rounds = {};
  std::string error = {};  ///< one failed round voids them all

  measurement_t median = {};
  double fastest = 0;
  double slowest = 0;
  std::vector<ratio_t> ratios = {};
  std::optional<ratio_t> tail = {};  ///< p99 against the best peer's, where the median beats theirs
  std::optional<step_t> step = {};
};

struct row_result_t {
  const row_t* row;
  std::size_t size;
  std::vector<arm_result_t> arms;
};

/// The rows and arms that `settings` selects, not yet run.
std::vector<row_result_t> select_rows(const settings_t& settings);

/// Runs one row, or the rows of a series.
void measure(std::span<row_result_t> results, const settings_t& settings);

/// Fills in each arm's median, range and ratios from its rounds.
void summarise(std::span<row_result_t> results);

}  // namespace tr::bench
