#include "pub/options.hpp"

#include <charconv>
#include <cmath>

#include "common/command_line.hpp"
#include "common/text.hpp"

namespace tr::tools::pub {
namespace {

constexpr const char* kExamples = R"(  tracer-pub --wait-for 1 /sensor/temp 21.5
  tracer-pub --hold --as f32 /motor/limit -0.5
  tracer-pub --rate 10 /heartbeat alive
  ./imu | tracer-pub --listen tcp://:7470 /imu
  tracer-pub --json --realtime < run.jsonl)";

duration_t period_of(std::string_view rate) {
  double hertz = 0;
  const auto [end, error] = std::from_chars(rate.begin(), rate.end(), hertz);
  const std::string_view unit = trim({end, rate.end()});
  const bool in_range = hertz >= 1e-9 && hertz <= 1e9;
  if (error != std::errc() || !in_range || !(unit.empty() || same_word(unit, "hz"))) {
    throw bad_data_t(excerpt(rate) + " is not a rate above zero, such as 100 or 0.5");
  }
  return duration_t(std::llround(1e9 / hertz));
}

}  // namespace

options_t parse_options(int argc, char** argv) {
  options_t options;
  std::optional<duration_t> time_limit;
  const auto take_file = [&](const std::string& name) { options.file = name; };
  const auto take_rate = [&](const std::string& rate) { options.period = period_of(rate); };

  command_line_t line("tracer-pub", "Publishes MESSAGE, or each line of stdin, at PATH.",
                      "PATH [MESSAGE]", kExamples);
  line.add_place(options.place);
  option_t file = line.add_text("-f,--file", "FILE", take_file, "Publish the file as one value");
  option_t whole = line.add_flag("-s,--stdin", "Publish all of stdin as one value");
  option_t nul = line.add_flag("-0,--null", "Values end in NUL");
  option_t framed = line.add_flag("--framed", "Values follow a little-endian u32 length");
  option_t json = line.add_flag("--json", "Read lines from tracer-sub --json; PATH is optional");
  option_t realtime = line.add_flag("--realtime", "With --json, keep the lines' timing");
  line.add_layout(options.layout, "Text to bytes");
  line.add_count("--wait-for", options.wait_for, 0, "Publish only once N subscribers cover PATH");
  option_t hold = line.add_flag("--hold", "Keep serving the last value until stopped");
  line.add_count("-C,--count", options.count, 1, "Publish each value N times");
  option_t rate = line.add_text("--rate", "HZ", take_rate,
                                "Values a second; one value without -C repeats until stopped");
  option_t drop = line.add_flag("--drop", "Never wait for a slow subscriber");
  line.add_duration("-W,--timeout", time_limit, "Give up after this long");
  file.excludes({whole, nul, framed, json});
  whole.excludes({nul, framed, json});
  nul.excludes({framed, json});
  framed.excludes({json});
  realtime.needs(json).excludes({rate});

  const std::vector<std::string> operands = line.parse(argc, argv);
  options.json = bool(json);
  options.realtime = bool(realtime);
  options.hold = bool(hold);
  options.drop = bool(drop);
  if (file || whole) options.framing = framing_t::none;
  if (nul) options.framing = framing_t::nul;
  if (framed) options.framing = framing_t::length;
  if (time_limit) options.deadline = now() + *time_limit;

  if (operands.empty() && !options.json) line.refuse("PATH is missing");
  if (operands.size() > 2) line.refuse("there is more than one MESSAGE: put quotes around it");
  if (!operands.empty()) options.path = line.path(operands[0]);
  if (operands.size() == 2) {
    for (const option_t input : {file, whole, nul, framed, json}) {
      if (input) line.refuse(input.name() + " excludes MESSAGE");
    }
    options.message = operands[1];
    options.framing = framing_t::none;
  }
  return options;
}

}  // namespace tr::tools::pub
