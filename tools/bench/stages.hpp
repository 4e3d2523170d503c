// What each stage of the value path draws and copies.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace tr::bench {

/// Averages over warm operations.
struct stage_t {
  std::string name;
  std::size_t size;
  std::size_t fan_out;
  double blocks;
  double bytes;
  double copies;  ///< the share of payloads that ended at another address than they began at
};

/// Throws if an operation fails or a payload does not arrive.
std::vector<stage_t> measure_stages(std::size_t size);

}  // namespace tr::bench
