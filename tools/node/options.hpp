#pragma once

#include "node/config.hpp"

namespace tr::tools::node {

struct options_t {
  config_t config;
  bool check = false;
  bool verbose = false;
};

options_t parse_options(int argc, char** argv);

}  // namespace tr::tools::node
