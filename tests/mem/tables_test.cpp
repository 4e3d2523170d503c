#include <map>
#include <random>
#include <string>
#include <tracer/mem/name_store.hpp>
#include <tracer/mem/sorted_map.hpp>

#include "support/counting_source.hpp"
#include "support/test.hpp"

namespace tr::mem {
namespace {

TEST(a_sorted_map_agrees_with_std_map_and_is_unchanged_by_a_refusal) {
  test::counting_source_t source;
  std::mt19937 random(1);
  sorted_map_t<int, std::string> map(source);
  std::map<int, std::string> model;
  for (int step = 0; step < 3000; ++step) {
    const int key = static_cast<int>(random() % 100);
    source.fail_after(step % 20 == 19);
    if (random() % 3 == 0) {
      assert_int_equal(map.erase(key), model.erase(key));
    } else if (map.insert(key, std::to_string(step))) {
      model[key] = std::to_string(step);
    } else {
      assert_false(model.contains(key));
    }
    const std::string* found = map.find(key);
    assert_true(found ? *found == model.at(key) : !model.contains(key));
    assert_true(std::ranges::equal(map, model, [](const auto& ours, const auto& theirs) {
      return ours.key == theirs.first && ours.value == theirs.second;
    }));
  }
  assert_in_range(source.refused(), 1, 3000);
  assert_in_range(map.size(), 30, 100);
}

TEST(a_name_keeps_its_number_until_its_last_release_whatever_memory_is_refused) {
  struct use_t {
    name_id_t id;
    int count;
  };
  test::counting_source_t source;
  std::mt19937 random(2);
  name_store_t names(source);
  std::map<std::string, use_t> model;
  for (int step = 0; step < 3000; ++step) {
    const std::string text(random() % 40, 'n');
    const auto known = model.find(text);
    source.fail_after(static_cast<int>(random() % 4));
    if (known != model.end() && random() % 3 != 0) {
      names.release(known->second.id);
      if (--known->second.count == 0) model.erase(known);
    } else if (const auto id = names.intern(text)) {
      assert_in_range(std::to_underlying(*id), 0, 39);
      ++model.try_emplace(text, *id, 0).first->second.count;
    } else {
      assert_true(known == model.end());
    }
    assert_int_equal(names.size(), model.size());
    assert_int_equal(names.find(text).has_value(), model.contains(text));
    for (const auto& [name, use] : model) {
      assert_true(names.text(use.id) == name && names.find(name) == use.id);
    }
  }
  assert_in_range(source.refused(), 10, 3000);
}

}  // namespace
}  // namespace tr::mem
