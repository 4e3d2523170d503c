#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/framing.hpp"
#include "common/layout.hpp"
#include "common/node.hpp"
#include "common/time.hpp"

namespace tr::tools::sub {

struct options_t {
  place_t place;
  std::vector<std::string> paths;  // none covers another
  framing_t framing = framing_t::line;
  std::optional<layout_t> layout;
  std::optional<std::uint64_t> count;
  std::optional<duration_t> idle;
  instant_t deadline = kNever;
  bool verbose = false;
  bool json = false;
  bool current = false;
  bool get = false;
  bool latest = false;
  bool stats = false;
  bool ready = false;
};

options_t parse_options(int argc, char** argv);

}  // namespace tr::tools::sub
