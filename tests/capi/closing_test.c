/* Flushing, shutting down and closing. */
#include <signal.h>

#include "numbers.h"

RULE(after_a_flush_the_peer_has_everything) {
  wire();
  tally_t* tally = NEW(tally_t);
  hear("/x", NULL, count_sample, tally);
  tracer_vertex_t* x = publisher("/x", 0);
  for (long last = 500; last <= 10000; last += 500) {
    OK(put_run(run_of(x, last - 499, last, KIB)));
    OK(tracer_flush(rig.source, PATIENCE));
    ASSERT_COMPLETE(tally, last);
  }
}

RULE(a_flush_names_the_peer_that_is_behind) {
  wire_with(NODE_OPTIONS(.name = "source"), NODE_OPTIONS(.name = "sink"));
  tracer_sub_t* cramped = pull("/x", 0, 64 * KIB);
  tracer_vertex_t* x = publisher("/x", MOMENT);
  long last = 0;
  do {
    while (put_sized(x, last + 1, KIB) == TRACER_OK) ++last;
  } while (tracer_flush(rig.source, MOMENT) == TRACER_OK && last < 10000);
  expect_words(rig.route == DOMAIN ? "/net/local/sink has not" : "/in/p0 has not", __FILE__,
               __LINE__);
  OK(take_through(cramped, NEW(tally_t), last));
  OK(tracer_flush(rig.source, PATIENCE));
}

RULE(a_flush_reports_a_refused_write_once) {
  wire();
  OK(put(publisher("/nobody/listens", 0), 1));
  REFUSED(TRACER_NOT_FOUND, "/far/nobody/listens", tracer_flush(rig.source, PATIENCE));
  OK(tracer_flush(rig.source, PATIENCE));
}

RULE(closing_reports_a_refused_write) {
  wire();
  OK(put(publisher("/nobody", 0), 1));
  REFUSED(TRACER_NOT_FOUND, "/far/nobody", tracer_node_close(disown(rig.source)));
}

RULE(closing_says_when_it_could_not_flush) {
  tracer_node_t* node = open_node(NULL);
  OK(tracer_connect(node, "/absent", reserve_url()));
  OK(put(open_vertex(node, "/absent/x", 0), 1));
  REFUSED(TRACER_TIMEOUT, "/absent", tracer_node_close(disown(node)));
}

RULE(closing_delivers_what_was_published) {
  wire();
  tracer_sub_t* sub = pull("/x", 0, 0);
  OK(put_run(run_of(publisher("/x", 0), 1, 5000, KIB)));
  OK(tracer_node_close(disown(rig.source)));
  tally_t tally = {0};
  OK(take_through(sub, &tally, 5000));
  ASSERT_COMPLETE(&tally, 5000);
}

RULE(a_subscriber_that_leaves_with_the_last_value_does_not_fail_the_flush) {
  wire();
  tracer_sub_t* sub = pull("/x", 0, 0);
  OK(put_run(run_of(publisher("/x", 0), 1, 1000, KIB)));
  OK(take_through(sub, NEW(tally_t), 1000));
  OK(tracer_node_close(disown(rig.sink)));
  OK(tracer_flush(rig.source, PATIENCE));
}

static tracer_status_t wait_to_take(void* sub) { return try_take(sub, TRACER_FOREVER); }
static tracer_status_t wait_for_crowd(void* vertex) {
  return tracer_wait_subscribers(vertex, 99, TRACER_FOREVER);
}
static tracer_status_t wait_for_write(void* vertex) {
  const tracer_value_t* value = NULL;
  return tracer_await(vertex, TRACER_FOREVER, &value);
}
static tracer_status_t wait_to_flush(void* node) { return tracer_flush(node, TRACER_FOREVER); }
static tracer_status_t wait_for_link(void* node) {
  return tracer_wait_link(node, "/absent", TRACER_FOREVER);
}

static void wakes_every_waiter(bool closes) {
  wire();
  publisher("/x", 0);
  tracer_vertex_t* x = open_vertex(rig.sink, at_sink("/x"), 0);
  thread_t* waiters[] = {
      start_blocked(wait_to_take, pull("/x", 0, 0)),
      start_blocked(wait_to_take, pull("/y", 0, 0)),
      start_blocked(wait_for_crowd, x),
      start_blocked(wait_for_write, x),
  };
  if (closes) {
    OK(tracer_node_close(disown(rig.sink)));
  } else {
    tracer_node_shutdown(rig.sink);
  }
  for (size_t at = 0; at < COUNT(waiters); ++at) EXPECT(TRACER_CLOSED, finish(waiters[at]));
}

RULE(shutting_down_wakes_every_waiter) { wakes_every_waiter(false); }
RULE(closing_wakes_every_waiter) { wakes_every_waiter(true); }

RULE(a_publisher_that_is_waiting_when_its_node_ends_is_told_so) {
  for (int round = 0; round < 10; ++round) {
    wire();
    subscribe(rig.sink, "/full", SUB_OPTIONS(.backlog = 1), NULL, NULL);
    tracer_vertex_t* full = open_vertex(rig.sink, "/full", TRACER_FOREVER);
    OK(put_run(run_of(full, 1, 2, SMALL)));
    thread_t* waiter = start_blocked(put_run, run_of(full, 3, 3, SMALL));
    if (round % 2 == 0) tracer_node_shutdown(rig.sink);
    if (round % 2 == 1) OK(tracer_node_close(disown(rig.sink)));
    EXPECT(TRACER_CLOSED, finish(waiter));
  }
}

static void shut_sink_down(int signal) {
  (void)signal;
  tracer_node_shutdown(rig.sink);  // NOLINT(bugprone-signal-handler): tracer.h allows it
}

RULE(a_signal_handler_may_shut_a_node_down) {
  wire();
  OK(tracer_connect(rig.sink, "/absent", reserve_url()));
  thread_t* waiter = start_blocked(wait_for_link, rig.sink);
  assert_true(signal(SIGUSR1, shut_sink_down) != SIG_ERR);
  assert_int_equal(raise(SIGUSR1), 0);
  EXPECT(TRACER_CLOSED, finish(waiter));
}

RULE(shutting_down_ends_a_flush_and_closing_then_flushes) {
  wire();
  tracer_sub_t* sub = pull("/x", 0, 1);
  const long last = 4;
  OK(put_run(run_of(publisher("/x", PATIENCE), 1, last, KIB)));
  thread_t* waiter = start_blocked(wait_to_flush, rig.source);
  tracer_node_shutdown(rig.source);
  EXPECT(TRACER_CLOSED, finish(waiter));
  OK(take_through(sub, NEW(tally_t), last));
  OK(tracer_node_close(disown(rig.source)));
}

RULE(after_a_shutdown_what_was_queued_can_still_be_taken) {
  wire();
  tracer_sub_t* sub = pull("/x", 0, 0);
  OK(put(publisher("/x", 0), 1));
  OK(tracer_flush(rig.source, PATIENCE));
  tracer_node_shutdown(rig.sink);
  tracer_node_shutdown(rig.sink);
  assert_int_equal(take_one(sub).number, 1);
  EXPECT(TRACER_CLOSED, try_take(sub, TRACER_FOREVER));
  EXPECT(TRACER_CLOSED, tracer_subscribe(rig.sink, "/y", NULL, NULL, NULL, &sub));
  EXPECT(TRACER_CLOSED, tracer_join(rig.sink, NULL));
}

RULE(closing_ends_subscriptions_and_runs_each_hook_once) {
  wire();
  tally_t* tally = NEW(tally_t);
  tracer_sub_t* called = hear("/x", SUB_OPTIONS(.release = count_release), count_sample, tally);
  tracer_sub_t* pulled = hear("/x", SUB_OPTIONS(.release = count_release), NULL, tally);
  OK(tracer_node_close(disown(rig.sink)));
  assert_int_equal(tally->released, 2);
  tracer_unsubscribe(disown(called));
  tracer_unsubscribe(disown(pulled));
  assert_int_equal(tally->released, 2);
}

RULE(handles_of_a_closed_node_fail_and_close_in_any_order) {
  for (int first = 0; first < 4; ++first) {
    wire();
    tracer_sub_t* sub = disown(pull("/x", 0, 0));
    tracer_vertex_t* x = disown(open_vertex(rig.sink, at_sink("/x"), 0));
    tracer_loan_t* loans[2];
    tracer_mut_span_t span;
    OK(tracer_loan(x, 8, &loans[0], &span));
    OK(tracer_loan(x, 8, &loans[1], &span));
    OK(tracer_node_close(disown(rig.sink)));

    memset(span.data, 0, span.len);
    const tracer_value_t* value = NULL;
    tracer_loan_t* loan = NULL;
    REFUSED(TRACER_CLOSED, "closed", put(x, 1));
    EXPECT(TRACER_CLOSED, tracer_loan(x, 8, &loan, &span));
    EXPECT(TRACER_CLOSED, tracer_read(x, 0, &value));
    EXPECT(TRACER_CLOSED, tracer_await(x, 0, &value));
    EXPECT(TRACER_CLOSED, tracer_wait_subscribers(x, 0, 0));
    EXPECT(TRACER_CLOSED, try_take(sub, 0));
    EXPECT(TRACER_CLOSED, tracer_sub_fd(sub));
    for (int step = first; step < first + 4; ++step) {
      if (step % 4 == 0) tracer_unsubscribe(sub);
      if (step % 4 == 1) tracer_vertex_close(x);
      if (step % 4 == 2) tracer_loan_drop(&loans[0]);
      if (step % 4 == 3) EXPECT(TRACER_CLOSED, tracer_loan_publish(&loans[1], 8));
    }
  }
}

RULE(values_and_samples_outlive_everything) {
  wire();
  tracer_sub_t* sub = pull("/s", 0, 0);
  tracer_vertex_t* x = publisher("/s/x", 0);
  OK(put_sized(x, 7, 64 * KIB));
  const tracer_value_t* value = NULL;
  tracer_sample_t sample;
  size_t taken = 0;
  OK(tracer_read(x, 0, &value));
  OK(tracer_take(sub, &sample, 1, &taken, PATIENCE));
  tracer_unsubscribe(disown(sub));
  tracer_vertex_close(disown(x));
  OK(tracer_node_close(disown(rig.source)));
  if (rig.sink != rig.source) OK(tracer_node_close(disown(rig.sink)));

  assert_int_equal(number_in(tracer_value_bytes(value).data), 7);
  assert_string_equal(tracer_sample_path(&sample), at_sink("/s/x"));
  tracer_value_release(value);
  value = sample.value;
  tracer_value_retain(value);
  tracer_samples_release(&sample, 1);
  assert_null(sample.value);
  assert_int_equal(number_in(tracer_value_bytes(value).data), 7);
  tracer_value_release(value);
}

typedef struct {
  tally_t tally;
  tracer_node_t* node;
  tracer_sub_t* sub;
  tracer_vertex_t* vertex;
  tracer_status_t closed;
  long released_inside;
} closer_t;

static void close_everything(void* ctx, const tracer_sample_t* sample) {
  closer_t* closer = ctx;
  closer->closed = tracer_node_close(closer->node);
  tracer_unsubscribe(closer->sub);
  tracer_vertex_close(closer->vertex);
  closer->released_inside = closer->tally.released;
  count_sample(&closer->tally, sample);
}

RULE(a_callback_may_close_its_node_and_every_handle) {
  wire_with(NULL, NODE_OPTIONS(.name = "sink"));
  closer_t* closer = NEW(closer_t);
  closer->node = disown(rig.sink);
  closer->vertex = disown(open_vertex(rig.sink, "/x", 0));
  OK(tracer_subscribe(rig.sink, at_sink("/x"), SUB_OPTIONS(.release = count_release),
                      close_everything, closer, &closer->sub));
  tracer_vertex_t* x = rig.route == IN_PROCESS ? closer->vertex : publisher("/x", 0);
  OK(tracer_wait_subscribers(x, 1, PATIENCE));
  OK(put(x, 1));
  EVENTUALLY(closer->tally.released == 1);
  OK(closer->closed);
  assert_int_equal(closer->released_inside, 0);
  ASSERT_COMPLETE(&closer->tally, 1);
  /* The close has completed once its end of the link has gone. */
  if (rig.route == IN_PROCESS) return;
  tracer_vertex_t* gone = NULL;
  const char* path = rig.route == TCP ? "/in/p0/x" : "/net/local/sink/x";
  EVENTUALLY((tracer_vertex_close(gone), tracer_vertex_open(rig.source, path, NULL, &gone) < 0));
}

RULE(closing_while_other_threads_publish_fails_them_cleanly) {
  for (int round = 0; round < 10; ++round) {
    wire();
    tally_t* tally = NEW(tally_t);
    hear("/x", SUB_OPTIONS(.release = count_release), count_sample, tally);
    thread_t* one = start(put_run, run_of(publisher("/x", 0), 1, INT32_MAX, SMALL));
    thread_t* other = start(put_run, run_of(publisher("/x", PATIENCE), 1, INT32_MAX, KIB));
    EVENTUALLY(tally->received > 0);
    (void)tracer_node_close(disown(rig.source));
    EXPECT(TRACER_CLOSED, finish(one));
    EXPECT(TRACER_CLOSED, finish(other));
    if (rig.sink != rig.source) OK(tracer_node_close(disown(rig.sink)));
    EVENTUALLY(tally->released == 1);
  }
}

typedef struct {
  tracer_node_t* other;
  counter_t* steps;
} rival_t;

static void close_the_other(void* ctx, const tracer_sample_t* sample) {
  (void)sample;
  const rival_t* rival = ctx;
  ++*rival->steps;
  reach(rival->steps, 2);
  (void)tracer_node_close(rival->other);
}

static void count_step(void* ctx) { ++*((rival_t*)ctx)->steps; }

RULE(two_nodes_may_close_each_other_from_their_own_threads) {
  tracer_node_t* source = open_member("source");
  tracer_node_t* nodes[] = {open_member("left"), open_member("right")};
  counter_t* steps = NEW(counter_t);
  for (size_t at = 0; at < 2; ++at) {
    rival_t* rival = NEW(rival_t);
    *rival = (rival_t){disown(nodes[1 - at]), steps};
    subscribe(nodes[at], "/x", SUB_OPTIONS(.release = count_step), close_the_other, rival);
  }
  tracer_vertex_t* x = open_vertex(source, "/x", 0);
  OK(tracer_wait_subscribers(x, 2, PATIENCE));
  OK(put(x, 1));
  EVENTUALLY(*steps == 4);
  EVENTUALLY(tracer_link_state(source, "/net/local/left") < 0 &&
             tracer_link_state(source, "/net/local/right") < 0);
}

RUN(ON_LINKS(after_a_flush_the_peer_has_everything),
    ON(after_a_flush_the_peer_has_everything, WRITES),
    ON_LINKS(a_flush_names_the_peer_that_is_behind),
    ON(a_flush_reports_a_refused_write_once, WRITES), ON(closing_reports_a_refused_write, WRITES),
    TEST(closing_says_when_it_could_not_flush), ON_LINKS(closing_delivers_what_was_published),
    ON(closing_delivers_what_was_published, WRITES),
    ON_LINKS(a_subscriber_that_leaves_with_the_last_value_does_not_fail_the_flush),
    ON(a_subscriber_that_leaves_with_the_last_value_does_not_fail_the_flush, WRITES),
    EVERYWHERE(shutting_down_wakes_every_waiter), EVERYWHERE(closing_wakes_every_waiter),
    EVERYWHERE(a_publisher_that_is_waiting_when_its_node_ends_is_told_so),
    TEST(a_signal_handler_may_shut_a_node_down),
    ON_LINKS(shutting_down_ends_a_flush_and_closing_then_flushes),
    EVERYWHERE(after_a_shutdown_what_was_queued_can_still_be_taken),
    EVERYWHERE(closing_ends_subscriptions_and_runs_each_hook_once),
    EVERYWHERE(handles_of_a_closed_node_fail_and_close_in_any_order),
    EVERYWHERE(values_and_samples_outlive_everything),
    EVERYWHERE(a_callback_may_close_its_node_and_every_handle),
    TEST(two_nodes_may_close_each_other_from_their_own_threads),
    EVERYWHERE(closing_while_other_threads_publish_fails_them_cleanly))
