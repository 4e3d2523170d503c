#include "results.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "arm.hpp"

namespace tr::bench {
namespace {

constexpr double counting_seconds = 0.02;

bool is_tracer(const std::string& arm) { return arm.starts_with("tracer"); }

bool selected(const std::string& name, const std::vector<std::string>& filters,
              const std::string& padding) {
  return filters.empty() || std::ranges::any_of(filters, [&](const std::string& filter) {
           return fnmatch((padding + filter + padding).c_str(), name.c_str(), FNM_CASEFOLD) == 0;
         });
}

std::vector<arm_result_t> select_arms(const row_t& row, const settings_t& settings) {
  std::vector<arm_result_t> arms;
  const auto add = [&](const std::string& name, const row_t& work, const std::string& arm,
                       bool is_peer) {
    if (!selected(name, settings.arm_filters, "")) return;
    // A paced row has few samples for its p99, and a burst to many links is slow to start and end.
    const double longer = work.subscribers >= 1000                ? 5
                          : work.paced || work.subscribers >= 100 ? 2
                                                                  : 1;
    arms.push_back({name,
                    {work.name, arm, settings.size != 0 ? settings.size : work.size,
                     settings.seconds * longer, settings.pinning},
                    is_peer});
  };
  for (const arm_t& arm : all_arms()) {
    if (!row.only.empty() && std::ranges::count(row.only, arm.name) == 0) continue;
    if (arm.runs(row)) add(arm.name, row, arm.name, !arm.is_floor && !is_tracer(arm.name));
  }
  if (!row.baseline.empty()) add(row.baseline, find_row(row.baseline), "tracer", false);
  return arms;
}

std::optional<measurement_t> attempt(arm_result_t& arm, const trial_t& trial,
                                     const settings_t& settings) {
  if (!arm.error.empty()) return {};
  try {
    return run_trial(trial, settings.server);
  } catch (const std::exception& error) {
    arm.error = error.what();
    arm.rounds.clear();
    return {};
  }
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

template <class Field>
double median_of(const std::vector<measurement_t>& rounds, Field field) {
  std::vector<double> values(rounds.size());
  std::ranges::transform(rounds, values.begin(), field);
  return median(std::move(values));
}

void summarise_rounds(arm_result_t& arm) {
  if (arm.rounds.empty()) return;
  const auto [fastest, slowest] = std::ranges::minmax(arm.rounds, {}, &measurement_t::time);
  arm.fastest = fastest.time;
  arm.slowest = slowest.time;
  arm.median.time = median_of(arm.rounds, &measurement_t::time);
  if (fastest.p99) {
    arm.median.p99 = median_of(arm.rounds, [](auto& round) { return round.p99.value_or(0); });
  }
  for (std::size_t side = 0; side < fastest.cpu.size(); ++side) {
    arm.median.cpu.push_back(median_of(arm.rounds, [&](auto& round) { return round.cpu[side]; }));
  }
}

ratio_t compare(const arm_result_t& arm, const row_result_t& result, const goal_t& goal) {
  const arm_result_t* best = nullptr;
  for (const arm_result_t& other : result.arms) {
    if (other.rounds.empty() || std::ranges::count(goal.against, other.name) == 0) continue;
    if (best == nullptr || other.median.time < best->median.time) best = &other;
  }
  ratio_t ratio{best != nullptr ? best->name : goal.against.front(), {}, {}};
  if (best != nullptr) ratio.speed = best->median.time / arm.median.time;
  // Goals are for a row's own size and, in-process, for callbacks.
  const row_t& row = *result.row;
  if (goal.factor > 0 && result.size == row.size &&
      (row.transport != transport_t::inproc || arm.name == "tracer")) {
    ratio.goal = goal.factor;
  }
  return ratio;
}

std::optional<ratio_t> compare_tails(const arm_result_t& arm, const row_result_t& result) {
  std::optional<ratio_t> ratio;
  for (const arm_result_t& peer : result.arms) {
    if (!peer.is_peer || !peer.median.p99 || !arm.median.p99) continue;
    if (peer.median.time <= arm.median.time) return {};
    const double speed = *peer.median.p99 / *arm.median.p99;
    if (!ratio || speed < ratio->speed) ratio = {peer.name, speed, 1};
  }
  return ratio;
}

// Round by round, since the machine's speed drifts less between neighbours than between rounds.
std::optional<step_t> compare_steps(const arm_result_t& arm, const row_t& row,
                                    const row_result_t& before) {
  const auto earlier = std::ranges::find(before.arms, arm.name, &arm_result_t::name);
  if (earlier == before.arms.end() || earlier->rounds.size() != arm.rounds.size()) return {};
  std::vector<double> costs(arm.rounds.size());
  std::ranges::transform(arm.rounds, earlier->rounds, costs.begin(), std::divides(),
                         &measurement_t::time, &measurement_t::time);
  return step_t{before.row->name, median(std::move(costs)), row.load / before.row->load};
}

void run_round(row_result_t& result, const settings_t& settings, std::size_t round) {
  for (std::size_t turn = 0; turn < result.arms.size(); ++turn) {
    // Each round starts one arm later, so that none always runs first.
    arm_result_t& arm = result.arms[(turn + round) % result.arms.size()];
    if (auto measured = attempt(arm, arm.trial, settings)) arm.rounds.push_back(*measured);
  }
}

void count_blocks(row_result_t& result, const settings_t& settings) {
  for (arm_result_t& arm : result.arms) {
    if (!is_tracer(arm.name)) continue;
    trial_t counting = arm.trial;
    counting.counts_blocks = true;
    counting.seconds = std::min(counting.seconds, counting_seconds);
    if (auto counted = attempt(arm, counting, settings)) arm.median.blocks = counted->blocks;
  }
}

}  // namespace

std::vector<row_result_t> select_rows(const settings_t& settings) {
  std::vector<row_result_t> results;
  for (const row_t& row : all_rows()) {
    if (!selected(row.name, settings.row_filters, "*")) continue;
    if (!settings.except.empty() && selected(row.name, settings.except, "*")) continue;
    if (settings.size != 0 && !row.series.empty()) continue;
    if (settings.server && row.transport != transport_t::tcp) continue;
    auto arms = select_arms(row, settings);
    if (arms.empty()) continue;
    results.push_back({&row, settings.size != 0 ? settings.size : row.size, std::move(arms)});
  }
  return results;
}

void measure(std::span<row_result_t> results, const settings_t& settings) {
  for (int round = 0; round < settings.rounds; ++round) {
    for (row_result_t& result : results)
      run_round(result, settings, static_cast<std::size_t>(round));
  }
  for (row_result_t& result : results) {
    if (result.row->only.empty()) count_blocks(result, settings);
  }
  summarise(results);
}

void summarise(std::span<row_result_t> results) {
  const row_result_t* before = nullptr;
  for (row_result_t& result : results) {
    std::ranges::for_each(result.arms, summarise_rounds);
    for (arm_result_t& arm : result.arms) {
      if (!is_tracer(arm.name) || arm.rounds.empty()) continue;
      for (const goal_t& goal : result.row->goals) {
        const ratio_t ratio = compare(arm, result, goal);
        if (ratio.speed || ratio.goal) arm.ratios.push_back(ratio);
      }
      arm.tail = compare_tails(arm, result);
      if (before != nullptr) arm.step = compare_steps(arm, *result.row, *before);
    }
    before = &result;
  }
}

}  // namespace tr::bench
