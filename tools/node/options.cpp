#include "node/options.hpp"

#include "common/command_line.hpp"
#include "common/path.hpp"
#include "common/text.hpp"

namespace tr::tools::node {

options_t parse_options(int argc, char** argv) {
  options_t options;
  config_t& config = options.config;
  command_line_t line("tracer-node", "Runs a hub or a gateway until it is stopped.", "",
                      "  tracer-node --web");
  const auto take_listener = [&](const std::string& url) {
    config.listeners.push_back({"--listen", url, ""});
  };
  const auto take_web = [&](const std::string& url) { config.web = {"--web", url, ""}; };
  line.add_text("--listen", "URL", take_listener, "Serve peers at URL").repeatable();
  line.add_text("--web", "URL", take_web, "Serve the console and /metrics").value_optional();
  const option_t gateway = line.add_flag("--gateway", "Let peers reach this machine's domain");
  const option_t verbose = line.add_flag("-v,--verbose", "Also report peers coming and going");
  if (!line.parse(argc, argv).empty()) line.refuse("it takes no operands");
  if (gateway) config.gateway = true;
  options.verbose = bool(verbose);
  complete(config);
  return options;
}

}  // namespace tr::tools::node
