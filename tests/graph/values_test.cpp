#include "graph/rig.hpp"

// The ways to publish other than a copy or a loan.
namespace tr::test {
namespace {

alignas(std::max_align_t) constexpr char kLent[] = "borrowed bytes";

const void* stored_at(tracer_vertex_t* vertex) {
  const tracer_value_t* value = nullptr;
  assert_ok(tracer_read(vertex, 0, &value));
  const void* data = tracer_value_bytes(value).data;
  tracer_value_release(value);
  return data;
}

TEST(borrowed_bytes_are_given_back_once_when_their_last_holder_lets_go) {
  auto& returned = own<std::atomic<int>>();
  node_t& node = own<node_t>();
  tracer_vertex_t* vertex = node.vertex("/v");
  tracer_sub_t* sub = node.subscribe("/v");
  assert_ok(tracer_publish_borrowed(vertex, kLent, 8, count_call, &returned));
  assert_ptr_equal(stored_at(vertex), kLent);
  node.publish("/v", "next");
  assert_int_equal(returned, 0);
  assert_texts(drain(sub), "/v=borrowed", "/v=next");
  assert_int_equal(returned, 1);

  assert_ok(tracer_publish_borrowed(vertex, kLent + 1, 3, count_call, &returned));
  assert_int_equal(returned, 2);
  assert_int_equal(reinterpret_cast<std::uintptr_t>(stored_at(vertex)) % alignof(max_align_t), 0);
  assert_true(node.stored("/v") == "orr");
  assert_status(tracer_publish_borrowed(nullptr, kLent, 8, count_call, &returned),
                TRACER_INVALID_ARGUMENT);
  assert_status(tracer_publish_borrowed(vertex, kLent, SIZE_MAX, count_call, &returned),
                TRACER_TOO_LARGE);
  assert_int_equal(returned, 4);
}

// A hook that ran under the ring's lock or the graph's would deadlock here.
TEST(a_release_hook_may_call_the_library) {
  node_t& node = own<node_t>();
  tracer_vertex_t* ring = with_ring(node, "/ring", 1);
  const auto publish_again = [](void* vertex) {
    publish(static_cast<tracer_vertex_t*>(vertex), "hook");
  };
  assert_ok(tracer_publish_borrowed(ring, kLent, 8, publish_again, ring));
  assert_ok(publish(ring, "displaces"));
  assert_true(node.stored("/ring") == "hook");

  const auto retire = [](void* ctx) { tracer_retire(static_cast<tracer_node_t*>(ctx), "/ring"); };
  assert_ok(tracer_publish_borrowed(node.vertex("/v"), kLent, 8, retire, node.get()));
  assert_ok(tracer_retire(node.get(), "/v"));
  assert_true(children(node, "/").empty());
}

TEST(a_held_value_is_published_in_place_to_another_node) {
  node_t& from = own<node_t>();
  node_t& to = own<node_t>();
  const tracer_value_t* value = nullptr;
  assert_ok(tracer_value_new(from.get(), "shared", 6, &value));
  tracer_sub_t* sub = to.subscribe("/");
  for (int twice = 0; twice < 2; ++twice) assert_ok(tracer_publish_value(to.vertex("/v"), value));
  assert_ptr_equal(stored_at(to.vertex("/v")), tracer_value_bytes(value).data);
  assert_texts(drain(sub), "/v=shared", "/v=shared");
  assert_true(consume(value) == "shared");
}

TEST(spans_become_one_value) {
  node_t& node = own<node_t>();
  const tracer_span_t spans[] = {{"head", 4}, {nullptr, 0}, {"-body", 5}};
  assert_ok(tracer_publish_spans(node.vertex("/v"), spans, 3));
  assert_true(node.stored("/v") == "head-body");
  const tracer_span_t endless[] = {{"a", SIZE_MAX}, {"b", 2}};
  assert_status(tracer_publish_spans(node.vertex("/v"), endless, 2), TRACER_TOO_LARGE);
}

TEST(a_whole_tlv_keeps_its_type_and_loses_its_trailer) {
  constexpr int kWithCrc = 0x10;
  node_t& node = own<node_t>();
  tracer_vertex_t* vertex = node.vertex("/v");
  std::string tlv = v1::tlv(0x90, kWithCrc, "mine");
  assert_ok(publish_tlv(vertex, tlv));
  tlv.back() ^= 1;
  assert_status(publish_tlv(vertex, tlv), TRACER_CRC_FAIL);
  const tracer_value_t* value = nullptr;
  assert_ok(tracer_read(vertex, 0, &value));
  assert_int_equal(tracer_value_type(value), 0x90);
  assert_true(consume(value) == "mine");
}

TEST(a_branch_write_tells_each_subscription_its_own_part_once) {
  node_t& node = own<node_t>();
  tracer_sub_t* above = node.subscribe("/");
  tracer_sub_t* inner = node.subscribe("/s/b");
  tracer_sub_t* leaf = node.subscribe("/s/b/c");
  const std::string b = point("c", v1::value("2")) + v1::value("3");
  const std::string s = point("a", v1::value("1")) + point("b", b) + point("empty", point("too"));
  assert_ok(publish_tlv(node.vertex("/s"), point("s", s)));
  assert_texts(children(node, "/s"), "a", "b");
  assert_texts(drain(above), "/s=" + v1::name("s") + s);
  assert_texts(drain(inner), "/s/b=" + v1::name("b") + b);
  assert_texts(drain(leaf), "/s/b/c=2");
  assert_true(node.stored("/s/a") == "1" && node.stored("/s/b") == "3" && !node.stored("/s"));
}

TEST(a_malformed_branch_creates_and_stores_nothing) {
  node_t& node = own<node_t>();
  const std::string one = v1::value("1");
  std::string deep = one;
  for (int depth = 0; depth < 255; ++depth) deep = point("d", deep);
  const std::pair<std::string, tracer_status_t> faults[] = {
      {point("a", one + one), TRACER_TYPE_MISMATCH},
      {point("a", v1::name("stray")), TRACER_TYPE_MISMATCH},
      {v1::nest(v1::kPoint, {one}), TRACER_TYPE_MISMATCH},
      {point("a", v1::tlv(v1::kValue, 0x10, "crc")), TRACER_TYPE_MISMATCH},
      {point("a/b", one), TRACER_INVALID_PATH},
      {point("", one), TRACER_INVALID_PATH},
      {deep, TRACER_INVALID_PATH}};
  for (const auto& [fault, status] : faults) {
    assert_status(publish_tlv(node.vertex("/s"), point("s", one + point("good", one) + fault)),
                  status);
  }
  assert_status(publish_tlv(node.vertex("/s"), point("other", one)), TRACER_INVALID_PATH);
  assert_true(children(node, "/s").empty() && !node.stored("/s"));
}

}  // namespace
}  // namespace tr::test
