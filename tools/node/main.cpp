// tracer-node: a long-lived hub and gateway. The library's thread serves the links, and the main
// thread the broker, if there is one.
#include <sys/resource.h>

#include <optional>

#include "common/output.hpp"
#include "common/report.hpp"
#include "common/stop.hpp"
#include "node/mqtt/bridge.hpp"
#include "node/options.hpp"
#include "node/server.hpp"
#include "node/web.hpp"

namespace tr::tools::node {
namespace {

// Each client takes a descriptor, and the usual soft limit is a quarter of max_peers.
void raise_descriptor_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

exit_t serve(const config_t& config, bool verbose) {
  // The node calls these two until it has closed, so they are declared before it.
  std::optional<mqtt::bridge_t> bridge;
  std::optional<web_t> web;
  server_t server(config, verbose);
  server.open_links();
  if (config.mqtt) bridge.emplace(server.get(), config, *config.mqtt);
  try {
    server.open_listeners(web_t::serve,
                          &web.emplace(server.get(), config, bridge ? &*bridge : nullptr));
    if (bridge) bridge->run();
  } catch (...) {
    if (bridge) bridge->stop_taking();
    throw;
  }
  wait_for({}, kNever);
  server.close();
  const std::uint64_t unsent = bridge ? bridge->counts().backlog : 0;
  if (unsent == 0) return exit_t::done;
  throw failure_t(exit_t::lost,
                  fmt::format("stopped with {} values not sent to the broker", unsent));
}

exit_t run(int argc, char** argv) {
  const options_t options = parse_options(argc, argv);
  if (options.check) {
    output_t output;
    output.write(describe(options.config));
    output.flush();
    return exit_t::done;
  }
  raise_descriptor_limit();
  return serve(options.config, options.verbose);
}

}  // namespace
}  // namespace tr::tools::node

int main(int argc, char** argv) {
  return tr::tools::run_tool("tracer-node", tr::tools::node::run, argc, argv);
}
