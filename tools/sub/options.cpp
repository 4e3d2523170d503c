#include "sub/options.hpp"

#include <algorithm>

#include "common/command_line.hpp"
#include "common/path.hpp"

namespace tr::tools::sub {
namespace {

constexpr const char* kExamples = R"(  tracer-sub -v /sensor
  tracer-sub --get --as f32 /motor/limit
  tracer-sub -C 1 -W 5s /door/open
  tracer-sub --stats /
  tracer-sub -c tcp://localhost:7470 --json /imu > run.jsonl)";

void add_path(std::vector<std::string>& paths, const std::string& path) {
  if (std::ranges::any_of(paths, [&](const auto& known) { return covers(known, path); })) return;
  std::erase_if(paths, [&](const auto& known) { return covers(path, known); });
  paths.push_back(path);
  if (path.ends_with("/#") || (path + '/').contains("/+/")) {
    say(fmt::format("# and + in {} are not wildcards; a PATH covers everything below it", path));
  }
}

}  // namespace

options_t parse_options(int argc, char** argv) {
  options_t options;
  std::optional<duration_t> time_limit;

  command_line_t line("tracer-sub", "Prints the values published at or below each PATH.", "PATH...",
                      kExamples);
  line.add_place(options.place);
  option_t verbose = line.add_flag("-v,--verbose", "Print the path and a space before each value");
  option_t bare = line.add_flag("-N,--no-newline", "Print nothing after a value");
  option_t nul = line.add_flag("-0,--null", "Values end in NUL");
  option_t framed = line.add_flag("--framed", "Values follow a little-endian u32 length");
  option_t layout = line.add_layout(options.layout, "Bytes to text");
  option_t json = line.add_flag("--json", "Print one object a line: path, time, text or base64");
  line.add_count("-C,--count", options.count, 1, "Exit after N values");
  line.add_duration("-W,--timeout", time_limit, "Stop after this long in all");
  line.add_duration("--idle", options.idle, "Stop after this long without a value");
  option_t current = line.add_flag("--current", "Start with the stored values");
  option_t get = line.add_flag("--get", "Print the stored values and exit");
  option_t latest = line.add_flag("--latest", "Newest values only; never hold a publisher back");
  option_t stats = line.add_flag("--stats", "Print rate, bandwidth, jitter and losses each second");
  option_t ready = line.add_flag("--ready", "Print \"ready\" on stderr once subscribed");
  bare.excludes({nul, framed, json});
  nul.excludes({framed, json});
  framed.excludes({json});
  stats.excludes({bare, nul, framed, layout, get});

  for (const std::string& operand : line.parse(argc, argv)) {
    add_path(options.paths, line.path(operand));
  }
  if (options.paths.empty()) line.refuse("PATH is missing (/ covers everything)");
  options.verbose = bool(verbose);
  options.json = bool(json);
  options.get = bool(get);
  options.current = options.get || bool(current);
  options.latest = bool(latest);
  options.stats = bool(stats);
  options.ready = bool(ready);
  if (bare) options.framing = framing_t::none;
  if (nul) options.framing = framing_t::nul;
  if (framed) options.framing = framing_t::length;
  if (time_limit) options.deadline = now() + *time_limit;
  return options;
}

}  // namespace tr::tools::sub
