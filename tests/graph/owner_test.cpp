#include <thread>

#include "graph/rig.hpp"

// Policies, handlers and retirement, as a node's own application sees them.
namespace tr::test {
namespace {

std::uint64_t history_lost(tracer_vertex_t* vertex) {
  std::uint64_t lost = 0;
  assert_ok(tracer_history_lost(vertex, &lost));
  return lost;
}

tracer_sub_t* subscribe_into(node_t& node, const char* path, tracer_vertex_t* target) {
  tracer_sub_t* sub = nullptr;
  assert_ok(tracer_subscribe_into(node.get(), path, target, &sub));
  return sub;
}

TEST(a_vertex_that_retains_nothing_still_reaches_every_kind_of_subscriber) {
  node_t& node = own<node_t>();
  node.publish("/v", "old");
  with_policy(node, "/v", [](options_t& options) { options.retention = TRACER_RETAIN_NONE; });
  tracer_sub_t* every = node.subscribe("/v", TRACER_SUB_CURRENT);
  tracer_sub_t* latest = node.subscribe("/v", TRACER_SUB_LATEST);
  tracer_sub_t* target = subscribe_into(node, "/v", node.vertex("/t"));
  for (const char* text : {"a", "b", "c"}) node.publish("/v", text);
  assert_texts(drain(every), "/v=a", "/v=b", "/v=c");
  assert_texts(drain(latest), "/v=c");
  assert_true(node.stored("/t") == "c" && !node.stored("/v"));
  assert_status(tracer_assign(node.vertex("/v"), "d", 1), TRACER_NO_SUCH_FIELD);
  tracer_unsubscribe(target);
}

TEST(a_history_keeps_the_last_values_and_outlives_handles_that_state_no_policy) {
  node_t& node = own<node_t>();
  node.publish("/v", "a");
  assert_texts(history(node.vertex("/v")), "a");
  tracer_vertex_t* vertex = with_ring(node, "/v", 3);
  with_policy(node, "/v", [](options_t& options) { options.wait_ns = 1; });
  node.publish("/v", "b");
  assert_texts(history(vertex), "a", "b");
  for (const char* text : {"c", "d", "e"}) node.publish("/v", text);
  assert_texts(history(vertex), "c", "d", "e");
  assert_texts(history(vertex, 2, tracer_history), "d", "e");
  with_ring(node, "/v", 2);
  assert_texts(history(vertex, 1, tracer_history_take), "d");
  assert_texts(history(vertex), "e");
  assert_int_equal(history_lost(vertex), 0);
}

TEST(out_of_bytes_a_history_drops_its_oldest_and_a_reliable_one_refuses) {
  node_t& node = own<node_t>();
  const std::string a(1000, 'a'), b(1000, 'b'), c(1000, 'c');
  tracer_vertex_t* lossy = with_ring(node, "/lossy", 8, 2500);
  for (const std::string& text : {a, b, c}) assert_ok(publish(lossy, text));
  assert_texts(history(lossy), b, c);
  assert_int_equal(history_lost(lossy), 1);

  tracer_vertex_t* reliable = with_ring(node, "/reliable", 8, 2500, TRACER_VERTEX_RELIABLE);
  for (const std::string& text : {a, b}) assert_ok(publish(reliable, text));
  tracer_sub_t* heard = node.subscribe("/reliable");
  assert_status(publish(reliable, c), TRACER_BACKPRESSURE);
  assert_true(node.stored("/reliable") == b && has_no_sample(heard));

  tracer_sub_t* into = subscribe_into(node, "/lossy", reliable);
  assert_status(publish(lossy, c), TRACER_LAGGED);
  assert_int_equal(history_lost(reliable), 1);
  assert_texts(history(reliable, 1, tracer_history_take), a);
  assert_ok(publish(lossy, c));
  assert_texts(history(reliable), b, c);
  tracer_unsubscribe(into);
}

TEST(a_policy_that_makes_no_sense_is_refused_and_creates_nothing) {
  node_t& node = own<node_t>();
  for (const options_t options : std::initializer_list<options_t>{
           {sizeof(options_t), 0, 4, 0, 0, 0, 0, 0},
           {sizeof(options_t), 0, TRACER_RETAIN_N, 0, 0, 0, 0, 0},
           {sizeof(options_t), 0, TRACER_RETAIN_N, UINT32_MAX, 0, 0, 0, 0},
           {sizeof(options_t), 0, 0, 5, 0, 0, 0, 0},
           {sizeof(options_t), 0, 0, 0, 0, 0, 3, 0},
           {sizeof(options_t), 0, 0, 0, 0, 0, 0, TRACER_VERTEX_RELIABLE},
           {sizeof(options_t), 0, 0, 0, 0, 0, 0, 0x80}}) {
    tracer_vertex_t* vertex = nullptr;
    assert_status(tracer_vertex_open(node.get(), "/v", &options, &vertex), TRACER_INVALID_ARGUMENT);
  }
  assert_true(children(node, "/").empty());
}

TEST(children_are_listed_by_length_then_by_bytes_however_long_they_agree) {
  node_t node;
  for (const char* name : {"velocity_y", "é", "velocity_x", "b", "velocity", "zz", "Velocity_z"}) {
    node.publish((std::string("/a/") + name).c_str(), "");
  }
  assert_texts(children(node, "/a"), "b", "zz", "é", "velocity", "Velocity_z", "velocity_x",
               "velocity_y");
}

TEST(propagate_delivers_pending_vertices_then_unconditional_ones_in_key_order) {
  node_t& node = own<node_t>();
  with_policy(node, "/s/a", [](options_t& options) { options.delivery = TRACER_DELIVER_ALWAYS; });
  with_policy(node, "/s/e", [](options_t& options) { options.delivery = TRACER_DELIVER_EXPLICIT; });
  node.publish("/s/a", "always");
  tracer_sub_t* sub = node.subscribe("/");
  for (const char* path : {"/s/aa", "/s/z", "/s/b/c", "/s/e", "/s", "/other", "/s/written"}) {
    assign(node.vertex(path), "1");
  }
  assign(node.vertex("/s/z"), "2");
  node.publish("/s/written", "3");
  assert_texts(drain(sub), "/s/written=3");
  assert_true(node.stored("/s/z") == "2");

  assert_ok(tracer_propagate(node.vertex("/s"), 0));
  assert_texts(drain(sub), "/s=1", "/s/b/c=1", "/s/z=2", "/s/aa=1", "/s/a=always");
  assert_ok(tracer_propagate(node.vertex("/s"), 0));
  assert_texts(drain(sub), "/s=1", "/s/a=always");
  assert_ok(tracer_propagate(node.vertex("/s/e"), 0));
  assert_texts(drain(sub), "/s/e=1");
}

TEST(a_history_delivers_each_assigned_value_and_counts_those_that_fell_out) {
  node_t& node = own<node_t>();
  tracer_vertex_t* vertex = with_ring(node, "/v", 2);
  tracer_sub_t* sub = node.subscribe("/v");
  for (const char* text : {"a", "b", "c"}) assign(vertex, text);
  assert_ok(tracer_propagate(vertex, 0));
  assert_ok(tracer_propagate(vertex, 0));
  assert_texts(drain(sub), "/v=b lost 1", "/v=c");
  assign(vertex, "d");
  assert_ok(publish(vertex, "e"));
  assert_texts(drain(sub), "/v=d", "/v=e");

  with_ring(node, "/v", 2, 0, TRACER_VERTEX_RELIABLE);
  for (const char* text : {"f", "g"}) assign(vertex, text);
  assert_status(tracer_assign(vertex, "h", 1), TRACER_BACKPRESSURE);
}

TEST(a_folded_propagate_delivers_one_point_or_changes_nothing) {
  node_t& node = own<node_t>();
  tracer_sub_t* all = node.subscribe("/s");
  tracer_sub_t* leaf = node.subscribe("/s/b/c");
  assign(node.vertex("/s/a"), "1");
  assign(node.vertex("/s/b/c"), "2");
  assign(with_ring(node, "/s/ring", 2), "3");
  assert_status(tracer_propagate(node.vertex("/s"), TRACER_PROPAGATE_FOLDED), TRACER_TYPE_MISMATCH);
  assert_ok(tracer_retire(node.get(), "/s/ring"));
  assert_ok(tracer_propagate(node.vertex("/s"), TRACER_PROPAGATE_FOLDED));
  assert_texts(drain(all), "/s=" + v1::name("s") + point("a", v1::value("1")) +
                               point("b", point("c", v1::value("2"))));
  assert_texts(drain(leaf), "/s/b/c=2");
}

TEST(the_sequence_counts_every_kind_of_write) {
  node_t& node = own<node_t>();
  tracer_vertex_t* vertex = node.vertex("/v");
  std::uint32_t before = 0;
  std::uint32_t after = 0;
  assert_ok(tracer_vertex_sequence(vertex, &before));
  tracer_sub_t* into = subscribe_into(node, "/source", vertex);
  node.publish("/source", "a");
  assign(vertex, "b");
  assert_ok(tracer_propagate(vertex, 0));
  {
    const auto race = [&] {
      for (int count = 0; count < 1000; ++count) publish(vertex, "c");
    };
    const std::jthread first(race), second(race);
  }
  assert_ok(tracer_vertex_sequence(vertex, &after));
  assert_int_equal(after - before, 2002);
  tracer_unsubscribe(into);
}

TEST(a_filter_keeps_a_value_from_the_vertex_and_its_subscribers) {
  auto& released = own<std::atomic<int>>();
  node_t& node = own<node_t>();
  auto handlers = TRACER_HANDLERS_INIT;
  handlers.admit = [](void*, tracer_span_t, const tracer_value_t* value) {
    return tracer_value_bytes(value).len == 2 ? TRACER_OK : TRACER_TYPE_MISMATCH;
  };
  handlers.release = count_call;
  tracer_vertex_t* vertex = node.vertex("/v");
  assert_ok(tracer_set_handlers(vertex, &handlers, &released));
  tracer_sub_t* sub = node.subscribe("/v");
  tracer_sub_t* into = subscribe_into(node, "/source", vertex);
  assert_ok(publish(vertex, "ok"));
  assert_status(publish(vertex, "bad"), TRACER_TYPE_MISMATCH);
  assert_status(tracer_assign(vertex, "bad", 3), TRACER_TYPE_MISMATCH);
  node.publish("/source", "bad");
  assert_texts(drain(sub), "/v=ok");
  assert_true(node.stored("/v") == "ok" && released == 0);

  assert_ok(tracer_set_handlers(vertex, nullptr, nullptr));
  assert_int_equal(released, 1);
  assert_ok(publish(vertex, "anything"));
  tracer_unsubscribe(into);
}

TEST(handlers_are_released_when_the_node_closes_though_a_handle_is_open) {
  std::atomic<int> released = 0;
  tracer_node_t* node = nullptr;
  tracer_vertex_t* vertex = nullptr;
  assert_ok(tracer_node_open(nullptr, &node));
  assert_ok(tracer_vertex_open(node, "/v", nullptr, &vertex));
  auto handlers = TRACER_HANDLERS_INIT;
  handlers.release = count_call;
  assert_ok(tracer_set_handlers(vertex, &handlers, &released));
  assert_ok(tracer_node_close(node));
  assert_int_equal(released, 1);
  assert_status(tracer_set_handlers(vertex, &handlers, &released), TRACER_CLOSED);
  tracer_vertex_close(vertex);
  assert_int_equal(released, 1);
}

TEST(a_retired_subtree_is_gone_and_starts_clean_when_it_is_opened_again) {
  auto& released = own<std::atomic<int>>();
  node_t& node = own<node_t>();
  tracer_vertex_t* vertex = with_ring(node, "/a/b/c", 4);
  auto handlers = TRACER_HANDLERS_INIT;
  handlers.release = count_call;
  assert_ok(tracer_set_handlers(vertex, &handlers, &released));
  assert_ok(tracer_set_acl(vertex, nullptr, 0));
  assert_ok(tracer_field_declare(vertex, "f", TRACER_FIELD_RW, nullptr, 0));
  node.publish("/a/b/c", "old");
  node.publish("/z", "stays");
  tracer_sub_t* sub = node.subscribe("/a/b/c");
  tracer_sub_t* into = subscribe_into(node, "/z", vertex);

  assert_status(tracer_retire(node.get(), "/"), TRACER_INVALID_PATH);
  for (int twice = 0; twice < 2; ++twice) assert_ok(tracer_retire(node.get(), "/a/b"));
  assert_int_equal(released, 1);
  assert_texts(children(node, "/"), "z");
  assert_status(publish(vertex, "refused"), TRACER_NOT_FOUND);
  assert_status(tracer_set_acl(vertex, nullptr, 0), TRACER_NOT_FOUND);
  node.publish("/z", "missed");

  with_policy(node, "/a/b/c", [](options_t&) {});
  const tracer_value_t* value = nullptr;
  assert_status(tracer_read(vertex, 0, &value), TRACER_NOT_FOUND);
  assert_status(tracer_get_acl(vertex, &value), TRACER_NOT_FOUND);
  assert_status(tracer_field_get(vertex, "f", &value), TRACER_NO_SUCH_FIELD);
  assert_ok(publish(vertex, "new"));
  node.publish("/z", "heard");
  assert_texts(history(vertex), "heard");
  assert_texts(drain(sub), "/a/b/c=new");
  tracer_unsubscribe(into);
}

TEST(a_callback_may_retire_and_close_the_vertex_that_is_being_published_to) {
  struct doomed_t {
    tracer_node_t* node;
    tracer_vertex_t* vertex;
  };
  node_t& node = own<node_t>();
  doomed_t doomed{node.get(), nullptr};
  assert_ok(tracer_vertex_open(node.get(), "/a/b/c", nullptr, &doomed.vertex));
  const auto end = [](void* ctx, const tracer_sample_t*) {
    tracer_retire(static_cast<doomed_t*>(ctx)->node, "/a");
    tracer_vertex_close(static_cast<doomed_t*>(ctx)->vertex);
  };
  tracer_sub_t* first = nullptr;
  assert_ok(tracer_subscribe(node.get(), "/", nullptr, end, &doomed, &first));
  tracer_sub_t* second = node.subscribe("/");
  assert_ok(publish(doomed.vertex, "last"));
  assert_texts(drain(second), "/a/b/c=last");
  tracer_unsubscribe(first);
}

TEST(retiring_races_with_opening_publishing_and_subscribing) {
  constexpr int kRounds = 2000;
  node_t& node = own<node_t>();
  std::atomic<int> unexpected = 0;
  std::atomic<int> owed = 0;
  const auto expect = [&](tracer_status_t status) {
    unexpected += status != TRACER_OK && status != TRACER_NOT_FOUND ? 1 : 0;
  };
  const auto use = [&](std::uint32_t retention) {
    auto policy = TRACER_VERTEX_OPTIONS_INIT;
    policy.retention = retention;
    policy.depth = retention == TRACER_RETAIN_N ? 2 : 0;
    auto current = TRACER_SUB_OPTIONS_INIT;
    current.flags = TRACER_SUB_CURRENT;
    alignas(std::max_align_t) static const char kLent[] = "lent";
    for (int round = 0; round < kRounds; ++round) {
      tracer_vertex_t* vertex = nullptr;
      tracer_sub_t* sub = nullptr;
      expect(tracer_vertex_open(node.get(), "/a/b", &policy, &vertex));
      expect(tracer_subscribe(node.get(), "/a", &current, nullptr, nullptr, &sub));
      expect(publish(vertex, "own"));
      --owed;
      expect(tracer_publish_borrowed(vertex, kLent, 4, count_call, &owed));
      expect(publish_tlv(vertex, point("b", point("c", v1::value("1")))));
      expect(tracer_propagate(vertex, 0));
      tracer_vertex_close(vertex);
      tracer_unsubscribe(sub);
    }
  };
  {
    const std::jthread ring(use, TRACER_RETAIN_N), none(use, TRACER_RETAIN_NONE);
    for (int round = 0; round < kRounds; ++round) {
      expect(tracer_retire(node.get(), "/a"));
      std::this_thread::yield();
    }
  }
  assert_ok(tracer_retire(node.get(), "/a"));
  assert_true(children(node, "/").empty());
  assert_int_equal(unexpected, 0);
  assert_int_equal(owed, 0);
}

}  // namespace
}  // namespace tr::test
