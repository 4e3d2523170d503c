/* Racing publishers and republishing callbacks: whatever keeps state ends as the vertex does. */
#include "process.h"

enum { THREADS = 3, EACH = 300, STRIDE = 1000000 };

static void race(tracer_vertex_t* vertex, long each) {
  thread_t* threads[THREADS];
  for (long at = 0; at < THREADS; ++at) {
    threads[at] = start(put_run, run_of(vertex, at * STRIDE + 1, at * STRIDE + each, SMALL));
  }
  for (int at = 0; at < THREADS; ++at) OK(finish(threads[at]));
}

static long drain(tracer_sub_t* sub) {
  long last = 0;
  tracer_sample_t sample;
  for (size_t taken = 0; tracer_take(sub, &sample, 1, &taken, 0) == TRACER_OK;) {
    last = number_in(sample.data);
    tracer_samples_release(&sample, taken);
  }
  return last;
}

/* Widens the gap between storing a value and the later edges hearing of it. */
static void dawdle(void* ctx, const tracer_sample_t* sample) {
  (void)ctx;
  if (number_in(sample->data) % EACH == 0) keep_waiting(0);
}

/* Corrects 1 to 2, so that later edges hear 2 before 1. */
static void correct(void* vertex, const tracer_sample_t* sample) {
  if (number_in(sample->data) == 1) (void)put(vertex, 2);
}

static tracer_vertex_t* corrected(tracer_node_t* node, const char* path) {
  tracer_vertex_t* vertex = open_vertex(node, path, 0);
  subscribe(node, path, NULL, correct, vertex);
  return vertex;
}

typedef struct {
  tracer_vertex_t* target;
  tracer_sub_t* pulled;
  tally_t* called;
} keepers_t;

static keepers_t keep_state_of(tracer_vertex_t* x) {
  keepers_t keepers = {.target = open_vertex(rig.sink, "/copy", 0), .called = NEW(tally_t)};
  keepers.pulled = pull("/x", TRACER_SUB_LATEST, 0);
  hear("/x", SUB_OPTIONS(.flags = TRACER_SUB_LATEST), count_sample, keepers.called);
  subscribe_into(rig.sink, at_sink("/x"), keepers.target);
  OK(tracer_wait_subscribers(x, 4, PATIENCE));
  return keepers;
}

static void assert_all_keep(keepers_t keepers, long number) {
  OK(tracer_flush(rig.source, PATIENCE));
  assert_int_equal(stored(keepers.target), number);
  assert_int_equal(drain(keepers.pulled), number);
  assert_int_equal(keepers.called->last, number);
  assert_int_equal(keepers.called->lost, 0);
}

static void wire_with_dawdler(void) {
  wire();
  subscribe(rig.source, "/x", NULL, dawdle, NULL);
}

RULE(racing_publishers_each_keep_their_order) {
  wire();
  tracer_sub_t* sub = pull("/x", 0, 0);
  race(publisher("/x", 0), 10 * EACH);
  long last[THREADS] = {0};
  for (int count = 0; count < THREADS * 10 * EACH; ++count) {
    const long number = take_one(sub).number;
    assert_int_equal(number % STRIDE, ++last[number / STRIDE]);
  }
}

RULE(after_a_race_targets_and_latest_hold_what_the_vertex_holds) {
  wire_with_dawdler();
  tracer_vertex_t* x = publisher("/x", 0);
  const keepers_t keepers = keep_state_of(x);
  for (int round = 0; round < 30; ++round) {
    race(x, EACH);
    assert_all_keep(keepers, stored(x));
  }
}

RULE(after_a_race_catching_up_ends_on_what_the_vertex_holds) {
  wire_with_dawdler();
  tracer_sub_t* sub = pull("/x", 0, 1);
  tracer_vertex_t* x = publisher("/x", 0);
  for (int round = 0; round < 30; ++round) {
    race(x, EACH);
    taken_t taken;
    long counted = 0;
    do {
      taken = take_one(sub);
      counted += 1 + (long)taken.lost;
    } while (counted < THREADS * EACH);
    assert_int_equal(counted, THREADS * EACH);
    assert_int_equal(taken.number, stored(x));
  }
}

RULE(after_a_callback_republishes_targets_and_latest_hold_its_value) {
  wire();
  tracer_vertex_t* x = corrected(rig.source, "/x");
  const keepers_t keepers = keep_state_of(x);
  OK(put(x, 1));
  assert_int_equal(stored(x), 2);
  assert_all_keep(keepers, 2);
}

RULE(after_a_callback_republishes_catching_up_ends_on_its_value) {
  wire();
  tracer_vertex_t* x = corrected(rig.source, "/x");
  tracer_sub_t* sub = pull("/x", 0, 1);
  OK(put_run(run_of(x, 10, 11, SMALL)));
  EXPECT(TRACER_LAGGED, put(x, 1));
  assert_int_equal(drain(sub), 2);
}

RULE(after_a_callback_republishes_a_target_under_a_mount_holds_its_value) {
  wire();
  tracer_vertex_t* copy = open_vertex(rig.sink, "/copy", 0);
  tracer_vertex_t* x = corrected(rig.source, "/x");
  subscribe_into(rig.source, "/x", publisher("/copy", 0));
  OK(put(x, 1));
  OK(tracer_flush(rig.source, PATIENCE));
  assert_int_equal(stored(copy), 2);
}

RULE(a_target_inside_its_own_source_does_not_undo_a_newer_value) {
  wire();
  tracer_vertex_t* last = corrected(rig.source, "/s/last");
  subscribe_into(rig.source, "/s", last);
  OK(put(last, 1));
  assert_int_equal(stored(last), 2);
}

RULE(after_a_callback_republishes_a_member_that_was_stopped_gets_its_value_as_the_latest) {
  process_t* member = spawn("member");
  OK(ORDER(member, JOIN));
  OK(ORDER(member, SUBSCRIBE, "/x", .flags = TRACER_SUB_LATEST));
  stop(member);
  tracer_node_t* node = open_member("late");
  OK(put(corrected(node, "/x"), 1));
  resume(member);
  OK(tracer_flush(node, PATIENCE));
  OK(ORDER(member, TAKE, .last = 1));
  assert_int_equal(member->tally.last, 2);
}

static tracer_status_t churn(void* path) {
  for (int round = 0; round < 150; ++round) {
    tally_t tally = {0};
    const uint32_t flags = (uint32_t)round % 4;
    tracer_sub_t* sub = NULL;
    const tracer_status_t status = tracer_subscribe(rig.sink, path, SUB_OPTIONS(.flags = flags),
                                                    round % 3 ? count_sample : NULL, &tally, &sub);
    if (status < 0) return status;
    tracer_unsubscribe(sub);
  }
  return TRACER_OK;
}

RULE(subscriptions_coming_and_going_cost_a_steady_one_nothing) {
  wire();
  tally_t* steady = NEW(tally_t);
  hear("/s", NULL, count_sample, steady);
  tracer_vertex_t* x = publisher("/s/x", TRACER_FOREVER);
  thread_t* one = start(churn, (void*)at_sink("/s/x"));
  thread_t* other = start(churn, (void*)at_sink("/s"));
  long last = 0;
  while (!has_ended(one) || !has_ended(other)) {
    for (int burst = 0; burst < 20; ++burst) OK(put(x, ++last));
    keep_waiting(0);
  }
  OK(finish(one));
  OK(finish(other));
  OK(tracer_flush(rig.source, PATIENCE));
  ASSERT_COMPLETE(steady, last);
}

typedef struct {
  tracer_sub_t* sub;
  counter_t count;
  counter_t sum;
} shared_t;

static tracer_status_t take_some(void* ctx) {
  shared_t* shared = ctx;
  for (;;) {
    tracer_sample_t sample;
    size_t taken = 0;
    const tracer_status_t status = tracer_take(shared->sub, &sample, 1, &taken, TRACER_FOREVER);
    if (status < 0) return status;
    shared->sum += number_in(sample.data);
    ++shared->count;
    tracer_samples_release(&sample, taken);
  }
}

RULE(threads_that_share_a_pull_subscription_get_each_value_once) {
  enum { LAST = 5000 };
  wire();
  shared_t* shared = NEW(shared_t);
  shared->sub = pull("/x", 0, 4 * KIB);
  for (int at = 0; at < THREADS; ++at) start(take_some, shared);
  OK(put_run(run_of(publisher("/x", PATIENCE), 1, LAST, SMALL)));
  EVENTUALLY(shared->count == LAST);
  assert_int_equal(shared->sum, LAST * (LAST + 1) / 2);
}

typedef struct {
  tracer_sub_t* from;
  tracer_vertex_t* to;
  bool speaks_first;
  tally_t heard;
} talker_t;

enum { EXCHANGES = 3000 };

static tracer_status_t talk(void* ctx) {
  talker_t* talker = ctx;
  tracer_status_t status = TRACER_OK;
  for (long number = 1; number <= EXCHANGES && status == TRACER_OK; ++number) {
    if (!talker->speaks_first) status = take_through(talker->from, &talker->heard, number);
    if (status == TRACER_OK) status = put(talker->to, number);
    if (status == TRACER_OK && talker->speaks_first) {
      status = take_through(talker->from, &talker->heard, number);
    }
    /* So that the other's spin runs out now and then. */
    if (number % 100 == 0) keep_waiting(0);
  }
  return status;
}

/* With links, a waiting thread also serves them. */
RULE(threads_in_conversation_miss_no_wake_up_whether_they_spin_sleep_or_serve) {
  wire();
  talker_t* talkers = scratch(2 * sizeof(talker_t));
  for (int at = 0; at < 2; ++at) {
    talkers[at].from = subscribe(rig.sink, text("/to%d", at), NULL, NULL, NULL);
    talkers[at].to = open_vertex(rig.sink, text("/to%d", 1 - at), 0);
    talkers[at].speaks_first = at == 0;
  }
  thread_t* threads[] = {start(talk, &talkers[0]), start(talk, &talkers[1])};
  for (int at = 0; at < 2; ++at) {
    OK(finish(threads[at]));
    ASSERT_COMPLETE(&talkers[at].heard, EXCHANGES);
  }
}

RUN(EVERYWHERE(threads_in_conversation_miss_no_wake_up_whether_they_spin_sleep_or_serve),
    EVERYWHERE(racing_publishers_each_keep_their_order),
    ON(racing_publishers_each_keep_their_order, WRITES),
    EVERYWHERE(after_a_race_targets_and_latest_hold_what_the_vertex_holds),
    TEST(after_a_race_catching_up_ends_on_what_the_vertex_holds),
    EVERYWHERE(after_a_callback_republishes_targets_and_latest_hold_its_value),
    TEST(after_a_callback_republishes_catching_up_ends_on_its_value),
    ON(after_a_callback_republishes_a_target_under_a_mount_holds_its_value, WRITES),
    TEST(a_target_inside_its_own_source_does_not_undo_a_newer_value),
    TEST(after_a_callback_republishes_a_member_that_was_stopped_gets_its_value_as_the_latest),
    EVERYWHERE(subscriptions_coming_and_going_cost_a_steady_one_nothing),
    EVERYWHERE(threads_that_share_a_pull_subscription_get_each_value_once))
