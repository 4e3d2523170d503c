// tracer-node: a long-lived hub and gateway. The library's thread does the work.
#include "common/report.hpp"
#include "common/stop.hpp"
#include "node/options.hpp"
#include "node/server.hpp"
#include "node/web.hpp"

namespace tr::tools::node {
namespace {

exit_t run(int argc, char** argv) {
  const options_t options = parse_options(argc, argv);
  server_t server(options.config, options.verbose);
  server.open_links();
  server.open_listeners(serve_web, nullptr);
  wait_for({}, kNever);
  server.close();
  return exit_t::done;
}

}  // namespace
}  // namespace tr::tools::node

int main(int argc, char** argv) {
  return tr::tools::run_tool("tracer-node", tr::tools::node::run, argc, argv);
}
