#include <vector>

#include "payload.hpp"
#include "results.hpp"
#include "support/test.hpp"

namespace tr::bench {
namespace {

using values_t = std::vector<std::vector<std::uint8_t>>;

constexpr std::size_t size = 64;
constexpr std::size_t count = 10;

values_t make_values() {
  source_t source(size);
  values_t values;
  while (values.size() < count) {
    const std::uint8_t* value = source.next();
    values.emplace_back(value, value + size);
  }
  return values;
}

std::string fault_in(const values_t& values) {
  checker_t checker(size, 1);
  for (const auto& value : values) checker.check(value.data(), value.size());
  checker.check_count(count);
  return checker.fault();
}

TEST(intact_values_pass) { assert_true(fault_in(make_values()).empty()); }

TEST(a_gap_is_caught) {
  values_t values = make_values();
  values.erase(values.begin() + 3);
  assert_true(fault_in(values) == "value 4 came in place of 3");
}

TEST(a_missing_end_is_caught) {
  values_t values = make_values();
  values.pop_back();
  assert_true(fault_in(values) == "9 of 10 values came");
}

TEST(a_swap_is_caught) {
  values_t values = make_values();
  values[5].swap(values[6]);
  assert_true(fault_in(values) == "value 6 came in place of 5");
}

TEST(a_short_value_is_caught) {
  values_t values = make_values();
  values[2].pop_back();
  assert_true(fault_in(values) == "value 2 has 63 bytes, not 64");
}

TEST(a_corrupt_byte_is_caught_wherever_it_is) {
  for (std::size_t at = 0; at < size; ++at) {
    values_t values = make_values();
    values[7][at] ^= 0x80;
    assert_true(fault_in(values).contains("corrupt"));
  }
}

TEST(a_goal_compares_medians_and_is_missed_below_its_factor) {
  for (const double zenoh : {15.0, 16.0}) {
    row_result_t result{&find_row("inproc/publish/16B"), 16, {{"tracer", {}}, {"zenoh", {}}}};
    for (const double time : {9.0, 1.0, 2.0}) result.arms[0].rounds.emplace_back().time = time;
    result.arms[1].rounds.emplace_back().time = zenoh;
    summarise({&result, 1});
    const ratio_t& ratio = result.arms[0].ratios.at(0);
    assert_true(ratio.speed == zenoh / 2);
    assert_true(ratio.met() == (zenoh == 16));
  }
}

TEST(empty_values_are_counted_by_the_last) {
  for (const std::size_t missing : {0, 1}) {
    source_t source(0);
    checker_t checker(0, 1);
    for (std::size_t sent = 0; sent < count; ++sent) {
      const std::uint8_t* value = source.next();
      if (sent >= missing) assert_true(checker.check(value, source.size()));
    }
    source.mark_last();
    const std::size_t len = source.size();
    assert_false(checker.check(source.next(), len));
    assert_true(checker.fault() == (missing == 0 ? "" : "value 10 came in place of 9"));
  }
}

arm_result_t timed(const char* name, double time, std::optional<double> p99 = {}) {
  return {name, {}, name != std::string("tracer"), {{time, p99, {}, {}}}};
}

TEST(p99_is_judged_against_the_best_peer_only_where_the_median_wins) {
  for (const double time : {1.0, 2.5}) {
    row_result_t result{&find_row("tcp/round-trip/64B"),
                        64,
                        {timed("tracer", time, 8), timed("zenoh", 2, 9), timed("zeromq", 3, 4)}};
    summarise({&result, 1});
    const ratio_t tail = result.arms[0].tail.value_or(ratio_t{"nobody", {}, {}});
    assert_true(tail.against == (time == 1 ? "zeromq" : "nobody"));
    assert_true(time != 1 || (tail.speed == 0.5 && !tail.met()));
  }
}

TEST(a_series_flags_growth_and_cliffs) {
  for (const double time : {0.6, 1.0, 14.0, 16.0}) {
    std::array<row_result_t, 2> series{
        {{&find_row("tcp/subscribers/1"), 64, {timed("tracer", 1)}},
         {&find_row("tcp/subscribers/10"), 64, {timed("tracer", time)}}}};
    summarise(series);
    const step_t step = series[1].arms[0].step.value_or(step_t{});
    assert_true(step.cost == time && step.load == 10);
    assert_true(step.grows() == (time == 16));
    assert_true(step.follows_cliff() == (time == 0.6));
  }
}

}  // namespace
}  // namespace tr::bench
