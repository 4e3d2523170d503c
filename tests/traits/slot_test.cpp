#include <thread>
#include <tracer/mem/pools.hpp>
#include <tracer/mem/sub_pool.hpp>
#include <vector>

#include "rig.hpp"

namespace tr::graph {
namespace {

TEST(a_value_that_was_read_outlives_its_place_in_the_slot) {
  rig_t rig;
  assert_false(bool(rig.vertex.slot.load()));
  const std::size_t before = rig.source.live_blocks();
  rig.publish(1);
  value_ref_t first = rig.vertex.slot.load();
  assert_ptr_equal(first.get(), rig.vertex.slot.peek());
  rig.publish(2);
  assert_int_equal(number_in(*first), 1);
  assert_int_equal(rig.source.live_blocks(), before + 2);
  first = {};
  assert_int_equal(rig.source.live_blocks(), before + 1);
}

TEST(one_value_can_be_held_by_any_number_of_readers) {
  rig_t rig;
  for (int read = 0; read < 70'000; ++read) assert_false(bool(rig.vertex.slot.load()));
  rig.publish(1);
  std::vector<value_ref_t> held(200'000);
  for (value_ref_t& value : held) value = rig.vertex.slot.load();
  rig.publish(2);
  const std::size_t with_both = rig.source.live_blocks();
  held.resize(1);
  assert_int_equal(rig.source.live_blocks(), with_both);
  held.clear();
  assert_int_equal(rig.source.live_blocks(), with_both - 1);
}

TEST(a_publish_to_callbacks_and_32_targets_draws_one_block) {
  rig_t rig;
  std::vector<listener_t> listeners(40);
  std::vector<vertex_t*> targets;
  targets.reserve(32);
  for (char name = 0; name < 32; ++name) {
    targets.push_back(rig.graph.open(as_bytes(std::string("\2t") + char('@' + name))));
  }
  for (std::size_t at = 0; at < listeners.size(); ++at) {
    rig.subscribe(listeners[at], at < targets.size() ? targets[at] : nullptr);
  }
  const std::size_t before = rig.source.drawn();
  rig.publish(1);
  rig.publish(2);
  const std::size_t drawn = rig.source.drawn() - before;
  for (listener_t& listener : listeners) rig.unsubscribe(listener);
  assert_int_equal(drawn, 2);
  assert_int_equal(listeners.back().heard, 2);
  for (vertex_t* target : targets) assert_ptr_equal(target->slot.peek(), rig.vertex.slot.peek());
}

TEST(a_graph_runs_from_sub_pools_of_a_static_buffer_and_values_cannot_starve_its_structure) {
  static std::array<std::byte, 8192> storage;
  mem::bump_source_t buffer(storage);
  mem::class_pool_t root(buffer);
  mem::sub_pool_t structure(root);
  mem::sub_pool_t values(root, 1024);
  {
    graph_t graph(structure, {});
    vertex_t& vertex = *graph.open(rig_t::key());
    const std::size_t structure_blocks = structure.stats().granted;
    for (int number = 0; number < 10'000; ++number) {
      assert_true(publish_number(values, vertex, number));
    }
    assert_int_equal(structure.stats().granted, structure_blocks);
    assert_int_equal(values.stats().blocks_in_use, 1);

    std::vector<value_ref_t> hoard;
    while (publish_number(values, vertex, 0)) hoard.push_back(vertex.slot.load());
    assert_in_range(values.stats().peak_bytes, 900, 1024);
    assert_non_null(graph.open(as_bytes("\1b")));
  }
  assert_int_equal(root.stats().blocks_in_use, 0);
}

TEST(readers_see_whole_values_in_each_publishers_order) {
  NEEDS(kThreads);
  constexpr std::uint64_t kEnd = 100'000;
  rig_t rig;
  rig.publish(0);
  std::atomic<int> wrong = 0;
  {
    const auto read = [&](const std::stop_token& stop) {
      std::array<std::uint64_t, 2> newest{};
      do {
        const value_ref_t value = rig.vertex.slot.load();
        const std::uint64_t number = value ? number_in(*value) : kEnd;
        if (number >= kEnd || number < std::exchange(newest[number % 2], number)) ++wrong;
      } while (!stop.stop_requested());
    };
    const auto publish = [&](std::uint64_t first) {
      for (std::uint64_t number = first; number < kEnd; number += 2) rig.publish(number);
    };
    const std::array readers{std::jthread(read), std::jthread(read), std::jthread(read)};
    const std::array publishers{std::jthread(publish, 0), std::jthread(publish, 1)};
  }
  assert_int_equal(wrong, 0);
  assert_in_range(number_in(*rig.vertex.slot.load()), kEnd - 2, kEnd - 1);
}

TEST(a_target_ends_on_the_value_that_racing_publishers_leave) {
  NEEDS(kThreads);
  rig_t rig;
  listener_t listener;
  vertex_t& target = *rig.graph.open(as_bytes("\1b"));
  rig.subscribe(listener, &target);
  int astray = 0;
  for (int round = 0; round < 50; ++round) {
    {
      const auto publish = [&] {
        for (int number = 0; number < 300; ++number) rig.publish(number);
      };
      const std::array publishers{std::jthread(publish), std::jthread(publish)};
    }
    astray += target.slot.peek() != rig.vertex.slot.peek();
  }
  rig.unsubscribe(listener);
  assert_int_equal(astray, 0);
}

}  // namespace
}  // namespace tr::graph
