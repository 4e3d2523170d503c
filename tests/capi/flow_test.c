/* Flow control: a publish never waits unless it asks to, and no loss is silent. */
#include "numbers.h"

/* A stream far larger than these backlogs and a link's own buffers. */
enum { MANY = 3000 };
#define SIZE (4 * KIB)
#define BACKLOG (64 * KIB)

static void wire_small(void) {
  wire_with(NODE_OPTIONS(.backlog = BACKLOG), NODE_OPTIONS(.backlog = BACKLOG));
}

/* Publishes until a wait runs out, and returns the last number that was accepted. */
static long fill(tracer_vertex_t* waiting, long first) {
  for (long number = first; number < 100 * MANY; ++number) {
    const tracer_status_t status = put_sized(waiting, number, SIZE);
    if (status == TRACER_TIMEOUT) return number - 1;
    OK(status);
  }
  fail_msg("%s", "the publisher was never held back");
  return 0;
}

RULE(a_full_backlog_misses_values_counts_them_exactly_and_ends_on_the_newest) {
  wire_small();
  tracer_sub_t* sub = pull("/x", 0, 0);
  tracer_vertex_t* x = publisher("/x", 0);
  tally_t tally = {0};
  for (long last = MANY; last <= 2 * MANY; last += MANY) {
    run_t* run = run_of(x, last - MANY + 1, last, SIZE);
    OK(put_run(run));
    /* A remote write may be missed at the far end, after its publish has returned. */
    assert_true(run->lagged > 0 || rig.route == WRITES);
    OK(take_through(sub, &tally, last));
    ASSERT_LOSS_IS_EXACT(&tally, last);
  }
}

RULE(loss_is_exact_while_the_subscriber_is_taking) {
  wire_with(NODE_OPTIONS(.backlog = KIB), NODE_OPTIONS(.backlog = KIB));
  tracer_sub_t* sub = pull("/x", 0, 0);
  thread_t* thread = start(put_run, run_of(publisher("/x", 0), 1, 50000, SMALL));
  tally_t tally = {0};
  OK(take_through(sub, &tally, 50000));
  OK(finish(thread));
  assert_int_equal(tally.miscounted, 0);
  assert_int_equal(tally.received + tally.lost, 50000);
}

RULE(what_a_backlog_accepted_it_keeps) {
  wire_small();
  tracer_sub_t* sub = pull("/x", 0, 0);
  tracer_vertex_t* x = publisher("/x", 0);
  long accepted = 0;
  while (put_sized(x, accepted + 1, SIZE) == TRACER_OK) ++accepted;
  assert_true(accepted >= (long)(BACKLOG / SIZE / 2));
  OK(put_run(run_of(x, accepted + 2, accepted + MANY, SIZE)));
  for (long number = 1; number <= accepted; ++number) {
    assert_int_equal(take_one(sub).number, number);
  }
}

RULE(a_backlog_holds_at_least_two_values) {
  wire();
  tracer_sub_t* sub = pull("/x", 0, 1);
  run_t* run = run_of(publisher("/x", 0), 1, 2, MIB);
  OK(put_run(run));
  assert_int_equal(run->lagged, 0);
  tally_t tally = {0};
  OK(take_through(sub, &tally, 2));
  ASSERT_COMPLETE(&tally, 2);
}

RULE(catching_up_gives_the_current_value_of_each_vertex_missed) {
  enum { VERTICES = 50 };
  wire_small();
  tracer_sub_t* sub = pull("/s", 0, 0);
  tracer_vertex_t* vertices[VERTICES];
  for (int at = 0; at < VERTICES; ++at) vertices[at] = publisher(text("/s/%d", at), 0);
  for (long number = 0; number < MANY; ++number) {
    assert_true(put_sized(vertices[number % VERTICES], number, SIZE) >= 0);
  }
  long received = 0;
  long lost = 0;
  for (int current = 0; current < VERTICES; ++received) {
    const taken_t taken = take_one(sub);
    lost += (long)taken.lost;
    if (taken.number < MANY - VERTICES) continue;
    assert_string_equal(taken.path, at_sink(text("/s/%ld", taken.number % VERTICES)));
    ++current;
  }
  assert_true(lost > 0);
  assert_int_equal(received + lost, MANY);
}

RULE(a_waiting_publisher_loses_nothing) {
  wire_small();
  tracer_sub_t* sub = pull("/x", 0, 0);
  const long held_at = fill(publisher("/x", MOMENT), 1);
  run_t* run = run_of(publisher("/x", TRACER_FOREVER), held_at + 1, held_at + MANY, SIZE);
  thread_t* thread = start(put_run, run);
  tally_t tally = {0};
  OK(take_through(sub, &tally, run->last));
  OK(finish(thread));
  assert_int_equal(run->lagged, 0);
  ASSERT_COMPLETE(&tally, run->last);
  OK(tracer_flush(rig.source, PATIENCE));
}

RULE(a_waiting_publisher_loses_nothing_to_a_node_with_little_backlog_in_all) {
  wire_with(NULL, NODE_OPTIONS(.node_backlog = BACKLOG));
  tracer_sub_t* sub = pull("/x", 0, 0);
  tracer_vertex_t* x = publisher("/x", TRACER_FOREVER);
  /* Once a later value has come by the same link, these are as far as they can get. */
  tracer_sub_t* later = pull("/later", 0, 0);
  OK(put_run(run_of(x, 1, 200, SIZE)));
  OK(put(publisher("/later", 0), 1));
  take_one(later);
  tally_t tally = {0};
  OK(take_through(sub, &tally, 200));
  ASSERT_COMPLETE(&tally, 200);
}

RULE(several_waiting_publishers_lose_nothing) {
  enum { PUBLISHERS = 3, EACH = 1000 };
  wire_small();
  tracer_sub_t* sub = pull("/s", 0, 0);
  for (int at = 0; at < PUBLISHERS; ++at) {
    start(put_run, run_of(publisher(text("/s/%d", at), TRACER_FOREVER), 1, EACH, SIZE));
  }
  long last[PUBLISHERS] = {0};
  for (int count = 0; count < PUBLISHERS * EACH; ++count) {
    const taken_t taken = take_one(sub);
    assert_int_equal(taken.lost, 0);
    assert_int_equal(taken.number, ++last[strrchr(taken.path, '/')[1] - '0']);
  }
}

RULE(a_wait_that_runs_out_publishes_to_nobody) {
  wire_small();
  tracer_sub_t* slow = pull("/x", 0, 0);
  tally_t* quick = NEW(tally_t);
  hear("/x", NULL, count_sample, quick);
  const long accepted = fill(publisher("/x", MOMENT), 1);
  expect_words("is not keeping up", __FILE__, __LINE__);

  tally_t tally = {0};
  OK(take_through(slow, &tally, accepted));
  OK(tracer_flush(rig.source, PATIENCE));
  EXPECT(TRACER_TIMEOUT, try_take(slow, 0));
  ASSERT_COMPLETE(&tally, accepted);
  ASSERT_COMPLETE(quick, accepted);
  assert_int_equal(stored(publisher("/x", 0)), accepted);
}

RULE(unsubscribing_frees_a_waiting_publisher) {
  wire_small();
  tracer_sub_t* sub = pull("/x", 0, 0);
  fill(publisher("/x", MOMENT), 1);
  thread_t* thread = start(put_run, run_of(publisher("/x", TRACER_FOREVER), 1, MANY, SIZE));
  tracer_unsubscribe(disown(sub));
  OK(finish(thread));
}

RULE(latest_never_holds_a_publisher_back_and_skipping_is_not_loss) {
  wire_small();
  tracer_sub_t* sub = pull("/s", TRACER_SUB_LATEST, 0);
  OK(put(publisher("/s/rare", 0), -1));
  run_t* run = run_of(publisher("/s/busy", PATIENCE), 1, MANY, SIZE);
  OK(put_run(run));
  assert_int_equal(run->lagged, 0);
  OK(tracer_flush(rig.source, PATIENCE));

  assert_int_equal(take_one(sub).number, -1);
  const taken_t newest = take_one(sub);
  assert_int_equal(newest.number, MANY);
  assert_int_equal(newest.lost, 0);
  EXPECT(TRACER_TIMEOUT, try_take(sub, 0));
}

RULE(an_undrained_subscription_starves_neither_others_nor_replies) {
  wire_small();
  pull("/x", 0, 0);
  tracer_sub_t* drained = pull("/x", 0, 0);
  tracer_vertex_t* x = publisher("/x", 0);
  for (long number = 1; number <= MANY / 3; ++number) {
    assert_true(put_sized(x, number, SIZE) >= 0);
    const taken_t taken = take_one(drained);
    assert_int_equal(taken.number, number);
    assert_int_equal(taken.lost, 0);
  }
  assert_int_equal(stored(open_vertex(rig.sink, at_sink("/x"), 0)), MANY / 3);
}

RULE(a_subscription_that_holds_a_publisher_back_starves_no_other_vertex) {
  wire_small();
  pull("/stuck", 0, 0);
  tracer_sub_t* other = pull("/other", 0, 0);
  const long last = fill(publisher("/stuck", 10 * MOMENT), 1);
  assert_int_not_equal(last, 0);
  OK(put(publisher("/other", 0), 1));
  assert_int_equal(take_one(other).number, 1);
}

RULE(a_subscription_that_holds_a_publisher_back_does_not_hold_one_of_another_vertex) {
  wire_small();
  pull("/stuck", 0, 0);
  tracer_sub_t* other = pull("/other", 0, 0);
  fill(publisher("/stuck", 10 * MOMENT), 1);
  start(put_run, run_of(publisher("/other", TRACER_FOREVER), 1, MANY, SIZE));
  tally_t tally = {0};
  OK(take_through(other, &tally, MANY));
  ASSERT_COMPLETE(&tally, MANY);
}

RULE(the_node_wide_limit_refuses_the_fullest_backlog_first) {
  enum { HOGS = 4 };
  const size_t limit = MIB;
  wire_with(NODE_OPTIONS(.node_backlog = limit), NULL);
  tracer_sub_t* hogs[HOGS];
  for (int at = 0; at < HOGS; ++at) hogs[at] = pull("/hog", 0, 0);
  tracer_sub_t* modest = pull("/modest", 0, 0);
  OK(put_run(run_of(publisher("/hog", 0), 1, MANY, SIZE)));
  run_t* few = run_of(publisher("/modest", 0), 1, 10, SMALL);
  OK(put_run(few));
  assert_int_equal(few->lagged, 0);

  size_t held = 0;
  for (int at = 0; at < HOGS; ++at) {
    tally_t tally = {0};
    OK(take_through(hogs[at], &tally, MANY));
    ASSERT_LOSS_IS_EXACT(&tally, MANY);
    held += (size_t)(tally.received - 1) * SIZE;
  }
  assert_in_range(held, limit / 2, limit);
  tally_t tally = {0};
  OK(take_through(modest, &tally, 10));
  ASSERT_COMPLETE(&tally, 10);
}

RULE(room_made_in_the_node_frees_a_publisher_that_waits_for_another_backlog) {
  wire_with(NODE_OPTIONS(.node_backlog = MIB), NULL);
  tracer_sub_t* hog = pull("/hog", 0, 0);
  pull("/x", 0, 0);
  OK(put_run(run_of(publisher("/hog", 0), 1, MANY, SIZE)));
  fill(publisher("/x", MOMENT), 1);
  thread_t* thread = start_blocked(put_run, run_of(publisher("/x", TRACER_FOREVER), 1, 1, SIZE));
  tracer_unsubscribe(disown(hog));
  OK(finish(thread));
}

#define AND_WRITES(test) EVERYWHERE(test), ON(test, WRITES)

RUN(AND_WRITES(a_full_backlog_misses_values_counts_them_exactly_and_ends_on_the_newest),
    AND_WRITES(loss_is_exact_while_the_subscriber_is_taking),
    EVERYWHERE(what_a_backlog_accepted_it_keeps), AND_WRITES(a_backlog_holds_at_least_two_values),
    AND_WRITES(catching_up_gives_the_current_value_of_each_vertex_missed),
    AND_WRITES(a_waiting_publisher_loses_nothing),
    ON_LINKS(a_waiting_publisher_loses_nothing_to_a_node_with_little_backlog_in_all),
    ON(a_waiting_publisher_loses_nothing_to_a_node_with_little_backlog_in_all, WRITES),
    AND_WRITES(several_waiting_publishers_lose_nothing),
    AND_WRITES(a_wait_that_runs_out_publishes_to_nobody),
    AND_WRITES(unsubscribing_frees_a_waiting_publisher),
    AND_WRITES(latest_never_holds_a_publisher_back_and_skipping_is_not_loss),
    EVERYWHERE(an_undrained_subscription_starves_neither_others_nor_replies),
    AND_WRITES(a_subscription_that_holds_a_publisher_back_starves_no_other_vertex),
    AND_WRITES(a_subscription_that_holds_a_publisher_back_does_not_hold_one_of_another_vertex),
    TEST(the_node_wide_limit_refuses_the_fullest_backlog_first),
    TEST(room_made_in_the_node_frees_a_publisher_that_waits_for_another_backlog))
