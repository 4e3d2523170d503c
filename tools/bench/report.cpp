#include "report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>

namespace tr::bench {
namespace {

using json = nlohmann::ordered_json;
using line_t = std::array<std::string, 8>;

/// How a row's seconds per value are shown.
struct unit_t {
  const char* name;
  double scale;
  bool is_rate;

  double of(double seconds) const { return is_rate ? scale / seconds : scale * seconds; }
  std::pair<double, double> range(const arm_result_t& arm) const {
    return std::minmax({of(arm.fastest), of(arm.slowest)});
  }
};

unit_t unit_of(const row_result_t& result) {
  const row_t& row = *result.row;
  if (row.work == work_t::round_trip || row.work == work_t::lifetime || row.lines == 1) {
    return {"us", 1e6, false};
  }
  if (row.transport == transport_t::inproc && row.work != work_t::shell &&
      row.work != work_t::crc) {
    return {"ns", 1e9, false};
  }
  const auto& others = row.other_sizes;
  const std::size_t size =
      std::reduce(others.begin(), others.end(), result.size) / (others.size() + 1);
  // Each subscriber's delivery counts.
  const auto deliveries = static_cast<double>(std::max<std::size_t>(row.subscribers, 1));
  if (size <= 4096) return {"M/s", deliveries * 1e-6, true};
  return {"GB/s", deliveries * static_cast<double>(size) * 1e-9, true};
}

/// About three significant digits, and never an exponent.
std::string figure(double value) {
  return fmt::format("{:.{}f}", value, value >= 100 ? 0 : value >= 10 ? 1 : 2);
}

std::string describe(const ratio_t& ratio) {
  std::string speed = ratio.speed ? fmt::format("{}x {}", figure(*ratio.speed), ratio.against)
                                  : fmt::format("no result for {}", ratio.against);
  if (!ratio.goal) return speed;
  const char* verdict = !ratio.speed ? "unknown" : ratio.met() ? "met" : "MISSED";
  return fmt::format("{} (goal {:.2g}x: {})", speed, *ratio.goal, verdict);
}

std::string describe(const step_t& step) {
  const char* verdict = step.grows()           ? ": GROWS FASTER"
                        : step.follows_cliff() ? ": a CLIFF there"
                                               : "";
  return fmt::format("{}x the cost of {}, for {}x the work{}", figure(step.cost),
                     step.from.substr(step.from.rfind('/') + 1), figure(step.load), verdict);
}

std::vector<std::string> verdicts(const arm_result_t& arm) {
  std::vector<std::string> out;
  out.reserve(arm.ratios.size());
  for (const ratio_t& ratio : arm.ratios) out.push_back(describe(ratio));
  if (arm.tail) out.push_back("p99 " + describe(*arm.tail));
  if (arm.step) out.push_back(describe(*arm.step));
  return out;
}

// A cause may come from another machine; neither a terminal nor Markdown may act on it.
std::string plain(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char c) { return c < ' ' || c > '~' || c == '|' || c == '`'; }, '?');
  return "`" + text + "`";
}

line_t arm_line(const arm_result_t& arm, const unit_t& unit) {
  if (!arm.error.empty()) return {"", arm.name, "FAILED", "", "", "", "", plain(arm.error)};
  const auto [low, high] = unit.range(arm);
  std::vector<double> percent;
  percent.reserve(arm.median.cpu.size());
  for (const double cores : arm.median.cpu) percent.push_back(cores * 100);
  return {"",
          arm.name,
          fmt::format("{} {}", figure(unit.of(arm.median.time)), unit.name),
          fmt::format("{}-{}", figure(low), figure(high)),
          arm.median.p99 ? figure(unit.of(*arm.median.p99)) : "",
          fmt::format("{:.0f}", fmt::join(percent, " / ")),
          fmt::format("{:.2f}", fmt::join(arm.median.blocks, " / ")),
          fmt::format("{}", fmt::join(verdicts(arm), "; "))};
}

std::string lay_out(const std::vector<line_t>& lines, table_style_t style) {
  std::array<std::size_t, std::tuple_size_v<line_t>> widths{};
  for (const line_t& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) widths[i] = std::max(widths[i], line[i].size());
  }
  std::string out;
  for (const line_t& line : lines) {
    if (style == table_style_t::markdown) {
      out += fmt::format("| {} |\n", fmt::join(line, " | "));
      if (&line == &lines.front())
        out += "| --- | --- | ---: | ---: | ---: | ---: | ---: | --- |\n";
      continue;
    }
    for (std::size_t i = 0; i < line.size(); ++i) out += fmt::format("{:{}}  ", line[i], widths[i]);
    out.erase(out.find_last_not_of(' ') + 1) += '\n';
  }
  return out;
}

json or_null(const std::optional<double>& value) { return value ? json(*value) : json(); }

json ratio_json(const ratio_t& ratio) {
  return {{"against", ratio.against},
          {"speed", or_null(ratio.speed)},
          {"goal", or_null(ratio.goal)},
          {"met", ratio.speed && ratio.goal ? json(ratio.met()) : json()}};
}

json arm_json(const arm_result_t& arm, const unit_t& unit) {
  if (!arm.error.empty()) return {{"arm", arm.name}, {"error", arm.error}};
  const auto [low, high] = unit.range(arm);
  json out{{"arm", arm.name}, {"median", unit.of(arm.median.time)}, {"min", low}, {"max", high}};
  for (const measurement_t& round : arm.rounds) out["rounds"].push_back(unit.of(round.time));
  if (arm.median.p99) out["p99"] = unit.of(*arm.median.p99);
  out["cpu_cores"] = arm.median.cpu;
  if (!arm.median.blocks.empty()) out["blocks_per_value"] = arm.median.blocks;
  out["peer"] = arm.is_peer;
  for (const ratio_t& ratio : arm.ratios) out["ratios"].push_back(ratio_json(ratio));
  if (arm.tail) out["p99_ratio"] = ratio_json(*arm.tail);
  if (const std::optional<step_t>& step = arm.step) {
    out["step"] = {{"from", step->from},
                   {"cost", step->cost},
                   {"work", step->load},
                   {"grows", step->grows()},
                   {"follows_cliff", step->follows_cliff()}};
  }
  return out;
}

std::string name_of(pinning_t pinning) { return nlohmann::json(pinning); }

}  // namespace

std::string format_table(const std::vector<row_result_t>& results, const settings_t& settings,
                         table_style_t style) {
  std::vector<line_t> lines{{"Row", "Arm", "Median", "Range", "p99", "CPU %", "Blocks", "Speed"}};
  for (const row_result_t& result : results) {
    const std::size_t first = lines.size();
    for (const arm_result_t& arm : result.arms) lines.push_back(arm_line(arm, unit_of(result)));
    lines[first][0] = result.row->name;
    if (result.size != result.row->size) lines[first][0] += fmt::format(" at {} B", result.size);
  }
  return lay_out(lines, style) +
         fmt::format(
             "\nInterleaved rounds: {} of {} s, {}, {}. Blocks are per value.\n"
             "Where there are two figures, the side that publishes first comes first.\n",
             settings.rounds, settings.seconds, name_of(settings.pinning),
             settings.server ? "between two machines" : "on one machine");
}

std::string format_json(const std::vector<row_result_t>& results, const settings_t& settings) {
  json out{{"rounds", settings.rounds},
           {"seconds", settings.seconds},
           {"pinning", name_of(settings.pinning)},
           {"two_machines", settings.server.has_value()}};
  for (const row_result_t& result : results) {
    const unit_t unit = unit_of(result);
    json row{{"row", result.row->name}, {"size", result.size}, {"unit", unit.name}};
    if (!result.row->series.empty()) row["series"] = result.row->series;
    for (const arm_result_t& arm : result.arms) row["arms"].push_back(arm_json(arm, unit));
    out["rows"].push_back(row);
  }
  out["table"] = format_table(results, settings, table_style_t::markdown);
  return out.dump(2, ' ', false, json::error_handler_t::replace) + '\n';
}

}  // namespace tr::bench
