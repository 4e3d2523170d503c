/* What a subscriber hears, and what a reader reads. */
#include <stdalign.h>

#include "numbers.h"

RULE(values_of_any_size_arrive_byte_for_byte_and_aligned) {
  const size_t sizes[] = {0, 1, 7, 255, 4095, 4096, 65535, 65536, 300 * KIB, 3 * MIB + 1, 0, 5};
  unsigned char* bytes = scratch(4 * MIB);
  for (size_t at = 0; at < 4 * MIB; ++at) bytes[at] = (unsigned char)(at % 251);
  wire();
  tracer_sub_t* sub = pull("/x", 0, 0);
  tracer_vertex_t* x = publisher("/x", 0);
  for (size_t at = 0; at < COUNT(sizes); ++at) OK(tracer_publish(x, bytes + at, sizes[at]));

  for (size_t at = 0; at < COUNT(sizes); ++at) {
    tracer_sample_t sample;
    size_t taken = 0;
    OK(tracer_take(sub, &sample, 1, &taken, PATIENCE));
    assert_int_equal(sample.len, sizes[at]);
    assert_int_equal(memcmp(sample.data, bytes + at, sizes[at]), 0);
    assert_int_equal((uintptr_t)sample.data % alignof(max_align_t), 0);
    assert_ptr_equal(tracer_value_bytes(sample.value).data, sample.data);
    assert_int_equal(tracer_value_type(sample.value), 1);
    tracer_samples_release(&sample, taken);
  }
}

RULE(a_subscription_hears_its_subtree_with_paths_and_nothing_else) {
  const char* heard[] = {"/sensor/temp", "/sensor", "/sensor/imu/x", "/sensor/temp"};
  wire();
  tracer_sub_t* sub = pull("/sensor", 0, 0);
  for (size_t at = 0; at < COUNT(heard); ++at) {
    OK(put(publisher("/sensors", 0), -1));
    OK(put(publisher(heard[at], 0), (long)at));
  }
  for (size_t at = 0; at < COUNT(heard); ++at) {
    const taken_t taken = take_one(sub);
    assert_int_equal(taken.number, at);
    assert_string_equal(taken.path, at_sink(heard[at]));
  }
}

/* A peer that keeps a call waiting this long counts as stopped, and the promise is not made. */
static bool answered_since(int64_t began) { return now() - began < INT64_C(200000000); }

RULE(the_publish_after_subscribing_is_delivered) {
  wire();
  for (long round = 1; round <= 200;) {
    tracer_vertex_t* x = publisher("/x", 0);
    OK(put(x, 0));
    const int64_t began = now();
    tracer_sub_t* sub = subscribe(rig.sink, at_sink("/x"), NULL, NULL, NULL);
    if (answered_since(began)) {
      OK(put(x, round));
      assert_int_equal(take_one(sub).number, round++);
    }
    tracer_unsubscribe(disown(sub));
  }
}

RULE(the_publish_after_joining_is_delivered_even_if_the_node_closes_next) {
  tracer_sub_t* sub = subscribe(open_member("listener"), "/", NULL, NULL, NULL);
  for (long round = 1; round <= 100; ++round) {
    tracer_node_t* node = open_member(NULL);
    OK(put(open_vertex(node, "/x", 0), round));
    OK(tracer_node_close(disown(node)));
    const taken_t taken = take_one(sub);
    assert_int_equal(taken.number, round);
    assert_int_equal(taken.flags, 0);
  }
}

RULE(current_gives_each_stored_value_and_then_the_live_ones) {
  wire();
  tracer_vertex_t* a = publisher("/s/a", 0);
  OK(put(a, -1));
  OK(put(a, 1));
  OK(put(publisher("/s", 0), 2));
  OK(put(publisher("/s/b/c", 0), 4));
  OK(put(publisher("/other", 0), 8));
  publisher("/s/empty", 0);
  tracer_sub_t* current = pull("/s", TRACER_SUB_CURRENT, 0);
  tracer_sub_t* live = pull("/s", 0, 0);

  long sum = 0;
  for (int count = 0; count < 3; ++count) sum += take_one(current).number;
  assert_int_equal(sum, 1 + 2 + 4);
  OK(put(a, 16));
  assert_int_equal(take_one(current).number, 16);
  assert_int_equal(take_one(live).number, 16);
}

typedef struct {
  tracer_vertex_t* vertex;
  counter_t allowed;
  counter_t published;
} paced_t;

static tracer_status_t publish_as_allowed(void* ctx) {
  paced_t* paced = ctx;
  while (reach(&paced->allowed, paced->published + 1)) {
    const tracer_status_t status = put(paced->vertex, paced->published + 1);
    if (status != TRACER_OK) return status;
    ++paced->published;
  }
  return TRACER_OK;
}

RULE(current_neither_misses_nor_repeats_a_value_while_a_publisher_runs) {
  wire();
  paced_t* paced = NEW(paced_t);
  paced->vertex = publisher("/x", 0);
  start(publish_as_allowed, paced);
  for (int round = 0; round < 40; ++round) {
    const long before = paced->published;
    const long last = paced->allowed += 2000;
    EVENTUALLY(paced->published > before);
    tracer_sub_t* sub =
        subscribe(rig.sink, at_sink("/x"), SUB_OPTIONS(.flags = TRACER_SUB_CURRENT), NULL, NULL);
    tally_t tally = {.last = take_one(sub).number};
    assert_true(tally.last > before);
    OK(take_through(sub, &tally, last));
    assert_int_equal(tally.miscounted + tally.lost, 0);
    tracer_unsubscribe(disown(sub));
  }
}

RULE(current_gives_every_stored_value_to_a_backlog_too_small_for_them) {
  enum { VERTICES = 200 };
  wire();
  for (long at = 1; at <= VERTICES; ++at) OK(put_sized(publisher(text("/s/%ld", at), 0), at, KIB));
  tracer_sub_t* sub = pull("/s", TRACER_SUB_CURRENT, 4 * KIB);
  for (int count = 0; count < VERTICES; ++count) {
    const taken_t taken = take_one(sub);
    assert_int_equal(taken.lost, 0);
    assert_string_equal(taken.path, at_sink(text("/s/%ld", taken.number)));
  }
  EXPECT(TRACER_TIMEOUT, try_take(sub, 0));
}

RULE(a_read_gives_the_own_value_of_a_vertex_with_children) {
  wire();
  tracer_vertex_t* parent = publisher("/parent", 0);
  tracer_vertex_t* reader = open_vertex(rig.sink, at_sink("/parent"), 0);
  OK(put(publisher("/parent/child", 0), 2));
  REFUSED(TRACER_NOT_FOUND, "/parent", (tracer_status_t)stored(reader));
  OK(put(parent, 1));
  assert_int_equal(stored(reader), 1);
}

RULE(a_value_here_is_read_in_preference_to_a_members) {
  wire();
  tracer_vertex_t* here = open_vertex(rig.sink, "/x", 0);
  OK(put(publisher("/x", 0), 1));
  const tracer_value_t* value = NULL;
  EXPECT(TRACER_NOT_FOUND, tracer_read(here, 0, &value));
  assert_int_equal(stored(here), 1);
  OK(put(here, 2));
  OK(put(publisher("/x", 0), 3));
  assert_int_equal(stored(here), 2);
}

static tracer_status_t await_number(void* vertex) {
  const tracer_value_t* value = NULL;
  tracer_status_t status = tracer_await(vertex, PATIENCE, &value);
  if (status == TRACER_OK) status = (tracer_status_t)number_in(tracer_value_bytes(value).data);
  tracer_value_release(value);
  return status;
}

RULE(await_gives_the_next_value_of_that_very_vertex) {
  wire();
  tracer_vertex_t* x = publisher("/x", 0);
  tracer_vertex_t* child = publisher("/x/child", 0);
  tracer_vertex_t* awaited = open_vertex(rig.sink, at_sink("/x"), 0);
  OK(put(x, 1));
  const tracer_value_t* value = NULL;
  REFUSED(TRACER_TIMEOUT, "/x", tracer_await(awaited, MOMENT, &value));
  assert_null(value);

  thread_t* waiter = start_blocked(await_number, awaited);
  EVENTUALLY((put(child, 2), put(x, 3), has_ended(waiter)));
  assert_int_equal(finish(waiter), 3);
}

RULE(opening_and_closing_handles_leaves_the_value_and_each_handles_wait) {
  wire();
  pull("/x", 0, 1);
  tracer_vertex_t* waiting = publisher("/x", MOMENT);
  tracer_vertex_t* hasty = publisher("/x", 0);
  OK(put_run(run_of(waiting, 1, 2, SMALL)));
  EXPECT(TRACER_TIMEOUT, put(waiting, 3));
  EXPECT(TRACER_LAGGED, put(hasty, 4));
  tracer_vertex_close(disown(hasty));
  EXPECT(TRACER_TIMEOUT, put(waiting, 5));
  tracer_vertex_close(disown(waiting));
  assert_int_equal(stored(publisher("/x", 0)), 4);
}

RULE(a_target_stores_what_is_published_and_passes_nothing_on) {
  wire();
  tracer_vertex_t* target = open_vertex(rig.sink, "/copy", 0);
  tracer_sub_t* behind = subscribe(rig.sink, "/copy", NULL, NULL, NULL);
  tracer_vertex_t* x = publisher("/x", 0);
  subscribe_into(rig.sink, at_sink("/x"), target);
  OK(tracer_wait_subscribers(x, 1, PATIENCE));
  OK(put_run(run_of(x, 1, 1000, SMALL)));
  OK(tracer_flush(rig.source, PATIENCE));
  assert_int_equal(stored(target), 1000);
  EXPECT(TRACER_TIMEOUT, try_take(behind, 0));
}

RULE(a_target_under_a_mount_is_sent_every_value) {
  wire();
  tracer_sub_t* sub = pull("/copy", 0, 0);
  subscribe_into(rig.source, "/x", publisher("/copy", 0));
  OK(put_run(run_of(open_vertex(rig.source, "/x", 0), 1, 1000, SMALL)));
  tally_t tally = {0};
  OK(take_through(sub, &tally, 1000));
  ASSERT_COMPLETE(&tally, 1000);
}

RULE(a_subscription_does_not_descend_into_a_mount) {
  wire();
  tracer_sub_t* root = subscribe(rig.sink, "/", NULL, NULL, NULL);
  tracer_sub_t* far = pull("/x", 0, 0);
  OK(put(publisher("/x", 0), 1));
  assert_int_equal(take_one(far).number, 1);
  EXPECT(TRACER_TIMEOUT, try_take(root, 0));
}

RULE(waiting_for_subscribers_counts_those_that_cover_the_vertex) {
  wire();
  tracer_vertex_t* x = publisher("/s/x", 0);
  pull("/s/x", 0, 0);
  pull("/s/x/below", 0, 0);
  tracer_sub_t* above = pull("/s", 0, 0);
  OK(tracer_wait_subscribers(x, 2, PATIENCE));
  REFUSED(TRACER_TIMEOUT, "of 3", tracer_wait_subscribers(x, 3, MOMENT));
  tracer_unsubscribe(disown(above));
  EVENTUALLY(tracer_wait_subscribers(x, 2, MOMENT) == TRACER_TIMEOUT);
}

RUN(EVERYWHERE(values_of_any_size_arrive_byte_for_byte_and_aligned),
    ON(values_of_any_size_arrive_byte_for_byte_and_aligned, UNIX),
    ON(values_of_any_size_arrive_byte_for_byte_and_aligned, WRITES),
    EVERYWHERE(a_subscription_hears_its_subtree_with_paths_and_nothing_else),
    ON(a_subscription_hears_its_subtree_with_paths_and_nothing_else, WRITES),
    EVERYWHERE(the_publish_after_subscribing_is_delivered),
    TEST(the_publish_after_joining_is_delivered_even_if_the_node_closes_next),
    EVERYWHERE(current_gives_each_stored_value_and_then_the_live_ones),
    EVERYWHERE(current_neither_misses_nor_repeats_a_value_while_a_publisher_runs),
    EVERYWHERE(current_gives_every_stored_value_to_a_backlog_too_small_for_them),
    EVERYWHERE(a_read_gives_the_own_value_of_a_vertex_with_children),
    ON(a_value_here_is_read_in_preference_to_a_members, DOMAIN),
    EVERYWHERE(await_gives_the_next_value_of_that_very_vertex),
    TEST(opening_and_closing_handles_leaves_the_value_and_each_handles_wait),
    EVERYWHERE(a_target_stores_what_is_published_and_passes_nothing_on),
    ON(a_target_under_a_mount_is_sent_every_value, WRITES),
    ON(a_subscription_does_not_descend_into_a_mount, TCP),
    EVERYWHERE(waiting_for_subscribers_counts_those_that_cover_the_vertex),
    ON(waiting_for_subscribers_counts_those_that_cover_the_vertex, WRITES))
