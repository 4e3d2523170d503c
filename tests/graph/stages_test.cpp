#include "bench/stages.hpp"

#include <algorithm>
#include <tracer/graph/dispatch.hpp>
#include <tracer/graph/graph.hpp>
#include <tracer/graph/thunk.hpp>
#include <tracer/view/rope.hpp>

#include "support/counting_source.hpp"
#include "support/test.hpp"

namespace tr::test {
namespace {

void expect(const std::vector<bench::stage_t>& stages, const std::string& name, double blocks,
            double copies) {
  assert_true(std::ranges::count(stages, name, &bench::stage_t::name) != 0);
  for (const bench::stage_t& stage : stages) {
    if (stage.name != name || (stage.blocks == blocks && stage.copies == copies)) continue;
    fail_with(name + " at " + std::to_string(stage.size) + ": " + std::to_string(stage.blocks) +
              " blocks, " + std::to_string(stage.copies) + " copies");
  }
}

TEST(each_stage_draws_and_copies_what_is_promised) {
  for (const std::size_t size : {16, 4096, 65536}) {
    const std::vector<bench::stage_t> stages = bench::measure_stages(size);
    const double if_small = size < 4096 ? 1 : 0;
    expect(stages, "local-cb", 1, 0);
    expect(stages, "local-target", 1, 0);
    expect(stages, "producer-own", 1, 1);
    expect(stages, "producer-borrow", 1, 0);
    expect(stages, "retain-none", 0, 0);
    expect(stages, "retain-none-own", 0, 1);
    expect(stages, "retain-n", 1, 0);
    expect(stages, "read", 0, 0);
    expect(stages, "history", 0, 0);
    expect(stages, "egress-queued", 0, if_small);
    expect(stages, "ingress", if_small, if_small);
    expect(stages, "ingress-copy", 1, 1);
  }
}

TEST(retired_vertices_give_their_memory_back) {
  counting_source_t source;
  graph::graph_t graph(source, {});
  const bytes_t key = as_bytes("\x01p\x01q\x01r");
  graph::vertex_t* held = graph.open_held(key);
  assert_non_null(graph.open(as_bytes("\x01p\x01s")));
  assert_true(graph.retire(key.first(2)) == status_t::ok);
  assert_true(held->is(graph::vertex_t::kRetired));
  assert_int_not_equal(source.live_blocks(), 0);
  graph.let_go(*held);
  assert_int_equal(source.live_blocks(), 0);
}

TEST(a_thunk_makes_a_lambda_a_handler) {
  counting_source_t source;
  std::string seen;
  auto on_write = [&](const graph::operation_t& write) { seen = as_text(write.value->payload()); };
  graph::graph_t graph(source, {});
  graph::vertex_t& vertex = *graph.open(as_bytes("\x01v"));
  assert_true(graph.set_handlers(vertex, {.on_write = graph::thunk(on_write)}) == status_t::ok);
  graph::delivery_t delivery(
      *graph::value_t::copy(source, wire::header_t::of(wire::type_t::value, 2), as_bytes("hi")),
      vertex);
  assert_true(graph::publish(vertex, delivery) == status_t::ok);
  assert_true(seen == "hi");
}

}  // namespace
}  // namespace tr::test
