/* What a callback may do, and when its `ctx` may be freed. */
#include <stdlib.h>

#include "numbers.h"

typedef struct {
  tally_t tally; /* first, so that this is a `ctx` for the counting callbacks too */
  counter_t entered;
  counter_t may_leave;
  counter_t left;
  long left_at_release;
  tracer_sub_t* sub;
  tracer_vertex_t* vertex;
} probe_t;

static void linger(void* ctx, const tracer_sample_t* sample) {
  (void)sample;
  probe_t* probe = ctx;
  ++probe->entered;
  reach(&probe->may_leave, 1);
  ++probe->left;
}

static void note_release(void* ctx) {
  probe_t* probe = ctx;
  probe->left_at_release = probe->left;
  ++probe->tally.released;
}

static tracer_status_t unsubscribe(void* sub) {
  tracer_unsubscribe(sub);
  return TRACER_OK;
}

/* Subscribes `linger`, and returns while it is running. */
static probe_t* hold_a_callback(const tracer_sub_options_t* options) {
  probe_t* probe = NEW(probe_t);
  probe->sub = hear("/held", options, linger, probe);
  start(put_run, run_of(publisher("/held", 0), 1, 1, SMALL));
  EVENTUALLY(probe->entered == 1);
  return probe;
}

RULE(a_callback_runs_on_several_threads_at_once) {
  wire();
  probe_t* probe = hold_a_callback(NULL);
  start(put_run, run_of(publisher("/held", 0), 2, 2, SMALL));
  EVENTUALLY(probe->entered == 2);
  assert_int_equal(probe->left, 0);
}

static void linger_on_first(void* ctx, const tracer_sample_t* sample) {
  count_sample(ctx, sample);
  if (number_in(sample->data) == 1) linger(ctx, sample);
}

static tracer_status_t subscribe_from_current(void* ctx) {
  probe_t* probe = ctx;
  return tracer_subscribe(rig.sink, "/x", SUB_OPTIONS(.flags = TRACER_SUB_CURRENT), linger_on_first,
                          probe, &probe->sub);
}

RULE(a_callback_that_is_slow_with_a_stored_value_holds_up_no_publisher) {
  wire();
  tracer_vertex_t* x = publisher("/x", 0);
  OK(put(x, 1));
  probe_t* probe = NEW(probe_t);
  thread_t* subscriber = start(subscribe_from_current, probe);
  EVENTUALLY(probe->entered == 1);
  OK(finish(start(put_run, run_of(x, 2, 3, SMALL))));
  assert_int_equal(probe->left, 0);
  ++probe->may_leave;
  OK(finish(subscriber));
  tracer_unsubscribe(probe->sub);
  ASSERT_COMPLETE(&probe->tally, 3);
}

static void count_up_to_twenty(void* ctx, const tracer_sample_t* sample) {
  probe_t* probe = ctx;
  count_sample(&probe->tally, sample);
  if (number_in(sample->data) < 20) (void)put(probe->vertex, number_in(sample->data) + 1);
}

RULE(a_callback_may_publish_what_it_will_hear) {
  wire();
  probe_t* probe = NEW(probe_t);
  probe->vertex = publisher("/x", 0);
  hear("/x", NULL, count_up_to_twenty, probe);
  OK(put(probe->vertex, 1));
  EVENTUALLY(probe->tally.last == 20);
  ASSERT_COMPLETE(&probe->tally, 20);
}

static void leave_at_once(void* ctx, const tracer_sample_t* sample) {
  probe_t* probe = ctx;
  count_sample(&probe->tally, sample);
  tracer_unsubscribe(probe->sub);
  ++probe->left;
}

RULE(the_handle_is_set_before_the_first_callback_which_may_unsubscribe) {
  wire();
  tracer_vertex_t* a = publisher("/s/a", 0);
  OK(put(a, 1));
  OK(put(publisher("/s/b", 0), 1));
  probe_t* probe = NEW(probe_t);
  OK(tracer_subscribe(rig.sink, at_sink("/s"),
                      SUB_OPTIONS(.flags = TRACER_SUB_CURRENT, .release = note_release),
                      leave_at_once, probe, &probe->sub));
  EVENTUALLY(probe->tally.released == 1);
  OK(put(a, 2));
  OK(tracer_flush(rig.source, PATIENCE));
  assert_int_equal(probe->tally.received, 1);
  assert_int_equal(probe->left_at_release, 1);
}

RULE(a_callback_unsubscribes_itself_without_waiting_even_with_no_hook) {
  wire();
  probe_t* probe = NEW(probe_t);
  OK(tracer_subscribe(rig.sink, at_sink("/x"), NULL, leave_at_once, probe, &probe->sub));
  tracer_vertex_t* x = publisher("/x", 0);
  OK(tracer_wait_subscribers(x, 1, PATIENCE));
  OK(put_run(run_of(x, 1, 100, SMALL)));
  OK(tracer_flush(rig.source, PATIENCE));
  EVENTUALLY(probe->left == 1);
  assert_int_equal(probe->tally.received, 1);
}

RULE(with_a_hook_unsubscribing_does_not_wait_and_the_hook_follows_the_last_callback) {
  wire();
  probe_t* probe = hold_a_callback(SUB_OPTIONS(.release = note_release));
  tracer_unsubscribe(disown(probe->sub));
  assert_int_equal(probe->left + probe->tally.released, 0);
  ++probe->may_leave;
  EVENTUALLY(probe->tally.released == 1);
  assert_int_equal(probe->left_at_release, 1);
  OK(tracer_node_close(disown(rig.sink)));
  assert_int_equal(probe->tally.released, 1);
}

RULE(with_no_hook_unsubscribing_waits_for_the_running_callback) {
  wire();
  probe_t* probe = hold_a_callback(NULL);
  tracer_vertex_t* held = publisher("/held", 0);
  thread_t* leaver = start(unsubscribe, disown(probe->sub));
  for (const int64_t deadline = now() + MOMENT; keep_waiting(deadline);) {
    assert_false(has_ended(leaver));
  }
  ++probe->may_leave;
  OK(finish(leaver));
  assert_int_equal(probe->left, 1);
  OK(put(held, 2));
  OK(tracer_flush(rig.source, PATIENCE));
  assert_int_equal(probe->entered, 1);
}

RULE(unsubscribing_does_not_wait_for_another_subscriptions_callback) {
  wire();
  tally_t* hooked = NEW(tally_t);
  tracer_sub_t* plain = hear("/held", NULL, count_sample, NEW(tally_t));
  tracer_sub_t* with_hook = hear("/x", SUB_OPTIONS(.release = count_release), count_sample, hooked);
  probe_t* probe = hold_a_callback(NULL);
  tracer_unsubscribe(disown(plain));
  tracer_unsubscribe(disown(with_hook));
  assert_int_equal(probe->left, 0);
  ++probe->may_leave;
  EVENTUALLY(hooked->released == 1);
}

static tracer_status_t publish_until_closed(void* vertex) {
  for (long number = 1;; ++number) {
    const tracer_status_t status = put(vertex, number);
    if (status < 0) return status;
    if (number % 50 == 0) keep_waiting(0);
  }
}

/* The sanitizers see a callback that runs late. */
RULE(ctx_may_be_freed_by_the_hook_or_after_unsubscribing_while_values_flow) {
  wire();
  start(publish_until_closed, publisher("/x", 0));
  start(publish_until_closed, publisher("/x", 0));
  for (int round = 0; round < 100; ++round) {
    const bool hooked = round % 2 == 0;
    tally_t* tally = calloc(1, sizeof *tally);
    tracer_sub_t* sub = subscribe(rig.sink, at_sink("/x"),
                                  SUB_OPTIONS(.release = hooked ? free : 0), count_sample, tally);
    EVENTUALLY(tally->received > 0);
    tracer_unsubscribe(disown(sub));
    if (!hooked) free(tally);
  }
}

RULE(the_hook_does_not_run_when_subscribing_fails) {
  tracer_node_t* node = open_node(NULL);
  listen_at(node, "/in", reserve_url());
  tally_t* tally = NEW(tally_t);
  const tracer_sub_options_t* options = SUB_OPTIONS(.release = count_release);
  tracer_sub_t* sub = NULL;
  EXPECT(TRACER_INVALID_PATH, tracer_subscribe(node, "x", options, count_sample, tally, &sub));
  EXPECT(TRACER_INVALID_PATH, tracer_subscribe(node, "/in/p9", options, count_sample, tally, &sub));
  OK(tracer_node_close(disown(node)));
  assert_int_equal(tally->released, 0);
}

typedef struct {
  tracer_sub_t* empty;
  tracer_vertex_t* far;
  tracer_vertex_t* full;
  const char* later_path;
  tracer_sub_t* later;
  tracer_status_t refused[6];
  tracer_status_t subscribed;
  counter_t done;
} calls_t;

static void try_to_wait(void* ctx, const tracer_sample_t* sample) {
  (void)sample;
  calls_t* calls = ctx;
  const tracer_value_t* value = NULL;
  tracer_status_t* status = calls->refused;
  *status++ = try_take(calls->empty, TRACER_FOREVER);
  *status++ = tracer_read(calls->far, TRACER_FOREVER, &value);
  *status++ = tracer_await(calls->far, TRACER_FOREVER, &value);
  *status++ = tracer_wait_subscribers(calls->far, 99, TRACER_FOREVER);
  *status++ = put(calls->full, 3);
  *status++ = tracer_join(rig.sink, "other");
  calls->subscribed = tracer_subscribe(rig.sink, calls->later_path, NULL, 0, 0, &calls->later);
  ++calls->done;
}

RULE(on_the_io_thread_a_call_that_would_wait_for_it_does_nothing_and_subscribing_works) {
  wire();
  calls_t* calls = NEW(calls_t);
  calls->empty = pull("/empty", 0, 0);
  calls->far = open_vertex(rig.sink, at_sink("/far-value"), 0);
  calls->full = open_vertex(rig.sink, "/full", TRACER_FOREVER);
  calls->later_path = at_sink("/later");
  subscribe(rig.sink, "/full", SUB_OPTIONS(.backlog = 1), NULL, NULL);
  OK(put_run(run_of(calls->full, 1, 2, SMALL)));
  hear("/x", NULL, try_to_wait, calls);
  OK(put(publisher("/x", 0), 1));
  EVENTUALLY(calls->done == 1);

  for (size_t at = 0; at < COUNT(calls->refused); ++at) {
    EXPECT(TRACER_WOULD_BLOCK, calls->refused[at]);
  }
  assert_int_equal(stored(calls->full), 2);
  OK(calls->subscribed);
  tracer_vertex_t* later = publisher("/later", 0);
  OK(tracer_wait_subscribers(later, 1, PATIENCE));
  OK(put(later, 7));
  assert_int_equal(take_one(calls->later).number, 7);
  tracer_unsubscribe(calls->later);
}

static void write_and_flush(void* ctx, const tracer_sample_t* sample) {
  (void)sample;
  calls_t* calls = ctx;
  calls->refused[0] = put(calls->far, 5);
  calls->refused[1] = tracer_flush(rig.sink, TRACER_FOREVER);
  ++calls->done;
}

RULE(on_the_io_thread_publishing_works_and_flushing_would_block) {
  wire();
  tracer_sub_t* echo = subscribe(rig.source, "/echo", NULL, NULL, NULL);
  calls_t* calls = NEW(calls_t);
  calls->far = open_vertex(rig.sink, at_sink("/echo"), 0);
  OK(tracer_wait_subscribers(calls->far, 1, PATIENCE));
  hear("/x", NULL, write_and_flush, calls);
  OK(put(publisher("/x", 0), 1));
  EVENTUALLY(calls->done == 1);
  OK(calls->refused[0]);
  EXPECT(TRACER_WOULD_BLOCK, calls->refused[1]);
  assert_int_equal(take_one(echo).number, 5);
}

static tracer_status_t fail_on_another_path(void* node) {
  tracer_vertex_t* vertex = NULL;
  return tracer_vertex_open(node, "theirs", NULL, &vertex);
}

RULE(the_last_error_belongs_to_its_thread) {
  tracer_node_t* node = open_node(NULL);
  tracer_vertex_t* vertex = NULL;
  EXPECT(TRACER_INVALID_PATH, tracer_vertex_open(node, "mine", NULL, &vertex));
  REFUSED(TRACER_INVALID_PATH, "mine", finish(start(fail_on_another_path, node)));
}

RUN(TEST(a_callback_runs_on_several_threads_at_once),
    TEST(a_callback_that_is_slow_with_a_stored_value_holds_up_no_publisher),
    EVERYWHERE(a_callback_may_publish_what_it_will_hear),
    EVERYWHERE(the_handle_is_set_before_the_first_callback_which_may_unsubscribe),
    EVERYWHERE(a_callback_unsubscribes_itself_without_waiting_even_with_no_hook),
    EVERYWHERE(with_a_hook_unsubscribing_does_not_wait_and_the_hook_follows_the_last_callback),
    EVERYWHERE(with_no_hook_unsubscribing_waits_for_the_running_callback),
    EVERYWHERE(unsubscribing_does_not_wait_for_another_subscriptions_callback),
    EVERYWHERE(ctx_may_be_freed_by_the_hook_or_after_unsubscribing_while_values_flow),
    TEST(the_hook_does_not_run_when_subscribing_fails),
    ON_LINKS(on_the_io_thread_a_call_that_would_wait_for_it_does_nothing_and_subscribing_works),
    ON_LINKS(on_the_io_thread_publishing_works_and_flushing_would_block),
    TEST(the_last_error_belongs_to_its_thread))
