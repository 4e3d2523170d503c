#include <fmt/format.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <cstdlib>

#include "counts.hpp"
#include "payload.hpp"
#include "report.hpp"
#include "shapes/shapes.hpp"

namespace tr::bench {
namespace {

constexpr int exit_usage = 2;

constexpr const char* examples = R"(Arms:
  tracer, tracer-pull  receive in a callback, or with tracer_take
  tracer-write         streams to a listener as remote writes, with no remote subscription
  socket, socket-*     the floor: a bare socket, blocking, spinning, or with one write per value
  others               the peers, in a build with -Dbench_peers=true
It exits 1 if a run failed or lost a value. A missed goal, a cliff and a cost that grows faster
than its work show in the table only.

Examples:
  tracer-bench inproc tcp/stream
  tracer-bench --markdown --pin unpinned
  perf record -g tracer-bench inproc/publish/16B --arm tracer --rounds 1 --time 3
  tracer-bench --serve 192.0.2.1      # on one machine, in a network that you trust
  tracer-bench --connect 192.0.2.1    # on the other)";

struct options_t {
  settings_t settings;
  std::string serve;
  std::string connect;
  std::uint16_t port = 7471;
  std::string pinning = "pinned";
  bool list = false;
  bool json = false;
  bool markdown = false;
};

void declare(CLI::App& app, options_t& options) {
  settings_t& settings = options.settings;
  const std::map<std::string, double> durations{{"s", 1}, {"ms", 1e-3}};
  app.footer(examples);
  app.add_option("ROW", settings.row_filters, "Rows whose name contains this; * is a wildcard");
  app.add_option("-x,--except", settings.except, "Leave these rows out")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_option("-a,--arm", settings.arm_filters, "Only these arms, such as tracer,zenoh")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_flag("-l,--list", options.list, "List the selected rows and their arms");
  app.add_option("-r,--rounds", settings.rounds, "Rounds per arm")
      ->check(CLI::Range(1, 10000).description(""))
      ->capture_default_str();
  app.add_option("-t,--time", settings.seconds,
                 "Time per round: 2, 2s, 250ms; some rows take longer")
      ->transform(CLI::AsNumberWithUnit(durations).description(""))
      ->check(CLI::Range(1e-3, max_seconds).description(""))
      ->capture_default_str();
  app.add_option("-s,--size", settings.size, "Payload size in place of each row's own: 256, 4KiB")
      ->transform(CLI::AsSizeValue(true).description(""))
      ->check(CLI::Range(min_size, max_size).description(""));
  app.add_option("--pin", options.pinning, "A core per process, no pinning, or one core for both")
      ->check(CLI::IsMember({"pinned", "unpinned", "one-core"}))
      ->capture_default_str();
  auto* json = app.add_flag("--json", options.json, "Print JSON");
  app.add_flag("--markdown", options.markdown, "Print a Markdown table")->excludes(json);
  auto* serve = app.add_option("--serve", options.serve,
                               "Be the other side for --connect, at this address of this machine");
  app.add_option("-c,--connect", options.connect, "Run the TCP rows against --serve on this host")
      ->excludes(serve);
  app.add_option("--port", options.port, "For --serve and --connect")->capture_default_str();
}

std::string list(const std::vector<row_result_t>& results) {
  std::string out;
  for (const row_result_t& result : results) {
    out += fmt::format("{:28}", result.row->name);
    for (const arm_result_t& arm : result.arms) out += " " + arm.name;
    out += '\n';
  }
  return out;
}

void print(const std::string& text) {
  fmt::print("{}", text);
  check_errno(std::fflush(stdout), "cannot write the results");
}

/// False if a filter selects nothing, which is more likely a slip than a wish.
bool check_filters(const settings_t& settings) {
  for (const auto filters : {&settings_t::row_filters, &settings_t::arm_filters}) {
    for (const std::string& filter : settings.*filters) {
      settings_t alone = settings;
      alone.*filters = {filter};
      if (!select_rows(alone).empty()) continue;
      fmt::print(stderr, "tracer-bench: '{}' selects nothing; see --list\n", filter);
      return false;
    }
  }
  return true;
}

int run(options_t options) {
  settings_t& settings = options.settings;
  const std::string port = std::to_string(options.port);
  if (!options.serve.empty()) serve({options.serve, port});
  if (!options.connect.empty()) settings.server = {options.connect, port};
  settings.pinning = nlohmann::json(options.pinning);
  if (!check_filters(settings)) return exit_usage;

  std::vector<row_result_t> results = select_rows(settings);
  if (options.list) {
    print(list(results));
    return EXIT_SUCCESS;
  }
  if (settings.server) socket_t::dial_tcp(options.connect, port);  // one error, not one per arm

  for (auto first = results.begin(); first != results.end();) {
    const row_t& row = *first->row;
    const auto last = std::find_if(first + 1, results.end(), [&](const row_result_t& next) {
      return row.series.empty() || next.row->series != row.series;
    });
    if (isatty(STDERR_FILENO) != 0) {
      fmt::print(stderr, "measuring {}\n", row.series.empty() ? row.name : row.series);
    }
    measure({std::exchange(first, last), last}, settings);
  }
  bool failed = false;
  for (const row_result_t& result : results) {
    for (const arm_result_t& arm : result.arms) failed |= !arm.error.empty();
  }
  const auto style = options.markdown ? table_style_t::markdown : table_style_t::text;
  print(options.json ? format_json(results, settings) : format_table(results, settings, style));
  return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

}  // namespace
}  // namespace tr::bench

int main(int argc, char** argv) try {
  CLI::App app("Measures Tracer's latency, throughput and allocations.", "tracer-bench");
  tr::bench::options_t options;
  tr::bench::declare(app, options);
  const auto* allocations =
      app.add_subcommand("allocations", "Count the blocks and copies of each stage of a publish");
  const auto* vertices =
      app.add_subcommand("vertices", "Measure memory and time per vertex, up to a million")
          ->fallthrough();
  std::vector<std::string> shape_filters;
  auto* shapes =
      app.add_subcommand("shapes", "Time shapes and sizes within one process")->fallthrough();
  shapes->add_option("NAME", shape_filters, "Shapes whose name contains this");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? EXIT_SUCCESS : tr::bench::exit_usage;
  }
  if (*allocations) tr::bench::print(tr::bench::report_allocations());
  if (*vertices) tr::bench::print(tr::bench::report_vertices(options.settings.rounds));
  if (*shapes) tr::bench::print(tr::bench::shapes::report(shape_filters, options.settings.rounds));
  return app.get_subcommands().empty() ? tr::bench::run(options) : EXIT_SUCCESS;
} catch (const std::exception& error) {
  std::fprintf(stderr, "tracer-bench: %s\n", error.what());
  return EXIT_FAILURE;
}
