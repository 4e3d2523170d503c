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
    summarise(result);
    const ratio_t& ratio = result.arms[0].ratios.at(0);
    assert_true(ratio.speed == zenoh / 2);
    assert_true(ratio.met() == (zenoh == 16));
  }
}

}  // namespace
}  // namespace tr::bench
