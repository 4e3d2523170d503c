// One process's part in a trial, which is one round of one arm of one row.
#pragma once

#include <string>

#include "channel.hpp"

namespace tr::bench {

enum class pinning_t { pinned, unpinned, one_core };
NLOHMANN_JSON_SERIALIZE_ENUM(pinning_t, {{pinning_t::pinned, "pinned"},
                                         {pinning_t::unpinned, "unpinned"},
                                         {pinning_t::one_core, "one-core"}})

inline constexpr double max_seconds = 3600;

struct trial_t {
  std::string row;
  std::string arm;
  std::size_t size = 0;
  double seconds = 0;
  pinning_t pinning = pinning_t::pinned;
  bool counts_blocks = false;  ///< with a counting allocator, so its times are not Tracer's own
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(trial_t, row, arm, size, seconds, pinning, counts_blocks)

/// Where a side runs.
struct place_t {
  bool listens;
  std::string host;
  std::string directory;  ///< none when the other side is on another machine
};

/// Receives a trial_t, plays one side of it and exits. Its last message is {"report"} or {"error"};
/// the others are for the other side.
[[noreturn]] void play_side(const channel_t& conductor, const place_t& place);

}  // namespace tr::bench
