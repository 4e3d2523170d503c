// Runs each trial in fresh processes, so that no arm's threads or heap outlast it, and a crash or a
// hang fails that trial alone. The conductor itself calls no library under test.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "side.hpp"

namespace tr::bench {

struct host_port_t {
  std::string host;
  std::string port;
};

/// Lists hold the side that publishes first, and then the other, if any.
struct measurement_t {
  double time = 0;  ///< seconds per value, or the median round trip
  std::optional<double> p99;
  std::vector<double> cpu;     ///< cores kept busy
  std::vector<double> blocks;  ///< per value
};

/// Runs `trial`, with its listening side at `server` if there is one. Throws if it fails.
measurement_t run_trial(const trial_t& trial, const std::optional<host_port_t>& server);

/// Plays the listening side of each trial that another machine asks for, one at a time.
[[noreturn]] void serve(const host_port_t& address);

}  // namespace tr::bench
