#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "common/framing.hpp"
#include "common/layout.hpp"
#include "common/node.hpp"
#include "common/time.hpp"

namespace tr::tools::pub {

struct options_t {
  place_t place;
  std::optional<std::string> path;  // absent only with `json`
  std::optional<std::string> message;
  std::optional<std::string> file;
  framing_t framing = framing_t::line;
  std::optional<layout_t> layout;
  std::optional<std::uint64_t> wait_for;
  std::optional<std::uint64_t> count;
  std::optional<duration_t> period;
  instant_t deadline = kNever;
  bool json = false;
  bool realtime = false;
  bool hold = false;
  bool drop = false;
};

options_t parse_options(int argc, char** argv);

}  // namespace tr::tools::pub
