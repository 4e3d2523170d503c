// The subcommands that count memory, where the rows time the value path.
#pragma once

#include <string>

namespace tr::bench {

/// Blocks, bytes and copies for each stage of the value path.
std::string report_allocations();

/// Resident memory and time per vertex, at two sizes of tree.
std::string report_vertices(int rounds);

}  // namespace tr::bench
