/* Short runs that each need one promise kept. The model checks them as it does a seed's, and
 * $TRACE prints their events. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include "world.h"
/* After what it needs. */
#include <cmocka.h>

#define NODE(id) (&network.nodes[id])
#define LINK(id) (&network.links[id])
#define ROUTE(from, to) route_between(NODE(from), NODE(to))

/* Each node dials the next. */
static void lay_chain(int nodes, medium_t medium) {
  create_world(1, getenv("TRACE") != NULL);
  for (int id = 0; id < nodes; ++id) add_node();
  for (int id = 1; id < nodes; ++id) add_link(NODE(id - 1), NODE(id), medium);
}

static void start(void) {
  start_world();
  pass(11 * SECOND);
}

static void finish(void) {
  finish_world();
  assert_string_equal(run.broken_promise, "");
}

static void put(const route_t* route, int count, size_t size, int64_t pause) {
  publish((burst_t){route, 0, count, size, size, false, pause});
  pass(0);
}

static void listen_from(int consumer, int producer, bool pulls) {
  subscribe(0, (interest_t){.route = ROUTE(consumer, producer), .path = "/t", .pulls = pulls});
}

#define CASE(name) static void name(__attribute__((unused)) void** state)

CASE(a_flush_waits_for_a_write_that_nearer_ones_overtake) {
  lay_chain(3, STREAM);
  start();
  stall(LINK(1), SECOND);
  put(ROUTE(0, 2), 1, 8, 0);
  flush(NODE(0));
  pass(0);
  put(ROUTE(0, 1), 5, 8, 0);
  pass(500 * MS);
  assert_true(is_flushing(NODE(0)));
  pass(SECOND);
  assert_false(is_flushing(NODE(0)));
  finish();
}

CASE(a_flush_reports_a_lost_write_while_later_ones_keep_coming) {
  lay_chain(2, DATAGRAMS);
  start();
  LINK(0)->ends[0].drops_one_in = 1;
  put(ROUTE(0, 1), 1, 8, 0);
  flush(NODE(0));
  pass(0);
  LINK(0)->ends[0].drops_one_in = 0;
  put(ROUTE(0, 1), 500, 8, MS / 10);
  pass(20 * MS);
  assert_false(is_flushing(NODE(0)));
  finish();
}

CASE(a_full_subscriber_does_not_hold_up_a_flush_while_writes_keep_coming) {
  lay_chain(2, STREAM);
  start();
  subscribe(0, (interest_t){ROUTE(1, 1), "/t", .backlog = 1, .pulls = true, .is_lazy = true});
  put(ROUTE(0, 1), 500, 8, MS / 10);
  pass(10 * MS);
  flush(NODE(0));
  pass(10 * MS);
  assert_false(is_flushing(NODE(0)));
  finish();
}

CASE(a_run_of_deliveries_fits_in_its_links_frames) {
  lay_chain(2, STREAM);
  LINK(0)->max_frame = 1500;
  start();
  listen_from(0, 1, false);
  pass(SECOND);
  put(ROUTE(1, 1), 100, 100, 0);
  finish();
}

CASE(a_forwarder_refuses_an_answer_that_is_too_large_for_the_way_back) {
  lay_chain(3, STREAM);
  LINK(0)->max_frame = 1500;
  start();
  put(ROUTE(2, 2), 1, 8, 0);
  const tracer_status_t* awaited = ask(ROUTE(0, 2), AWAIT, 0, NEVER);
  pass(SECOND);
  put(ROUTE(2, 2), 1, 2000, 0);
  const tracer_status_t* read = ask(ROUTE(0, 2), READ, 0, 5 * SECOND);
  pass(SECOND);
  assert_int_equal(*awaited, TRACER_BACKPRESSURE);
  assert_int_equal(*read, TRACER_BACKPRESSURE);
  finish();
}

CASE(a_subscriber_is_told_of_an_outage_though_there_is_no_memory) {
  lay_chain(2, STREAM);
  start();
  listen_from(0, 1, false);
  pass(SECOND);
  starve(NODE(0), 1, 10 * MS);
  cut(LINK(0), 0, SECOND);
  put(ROUTE(1, 1), 3, 8, 0);
  finish();
}

CASE(a_sample_that_cannot_be_queued_leaves_its_resumed_flag_to_the_next) {
  for (int spares = 0; spares < 4; ++spares) {
    lay_chain(2, STREAM);
    start();
    listen_from(0, 1, true);
    pass(SECOND);
    cut(LINK(0), 0, MS);
    pass(SECOND);
    NODE(0)->spares = spares;
    starve(NODE(0), 1, 10 * MS);
    put(ROUTE(1, 1), 2, 8, SECOND);
    pass(2 * SECOND);
    finish();
  }
}

CASE(a_gap_is_told_after_values_that_came_ahead_of_a_lost_grant) {
  lay_chain(2, DATAGRAMS);
  start();
  LINK(0)->ends[1].drops_one_in = 1;
  listen_from(0, 1, false);
  pass(10 * MS);
  LINK(0)->ends[1].drops_one_in = 0;
  put(ROUTE(1, 1), 400, 100, MS);
  finish();
}

CASE(a_subscription_from_before_a_break_is_not_heard_through_a_forwarder) {
  lay_chain(3, STREAM);
  LINK(0)->is_line = true;
  start();
  listen_from(0, 2, false);
  pass(SECOND);
  put(ROUTE(2, 2), 100, 8, 10 * MS);
  pass(500 * MS);
  cut(LINK(0), 0, 20 * MS);
  finish();
}

CASE(a_restarted_writer_does_not_take_its_predecessors_receipt_for_its_own) {
  lay_chain(3, STREAM);
  LINK(0)->is_line = true;
  start();
  stall(LINK(1), 3 * SECOND);
  put(ROUTE(0, 2), 1, 8, 0);
  pass(10 * MS);
  restart(NODE(0), 0);
  pass(2 * SECOND);
  LINK(1)->latency = 4 * SECOND; /* so that the old receipt comes before the new write is there */
  put(ROUTE(0, 2), 1, 8, 0);
  pass(10 * MS);
  LINK(1)->latency = MS;
  flush(NODE(0));
  finish();
}

CASE(a_count_of_lost_writes_outlives_the_write_that_carried_it) {
  lay_chain(3, STREAM);
  LINK(1)->medium = DATAGRAMS;
  start();
  LINK(1)->ends[0].drops_one_in = 1;
  for (int round = 0; round < 2; ++round) {
    put(ROUTE(0, 2), 3, 8, 0);
    pass(10 * MS);
    LINK(1)->ends[0].drops_one_in = 0;
    pass(3 * SECOND);
    LINK(1)->ends[0].drops_one_in = 1;
  }
  finish();
}

int main(void) {
  const struct CMUnitTest cases[] = {
      cmocka_unit_test(a_flush_waits_for_a_write_that_nearer_ones_overtake),
      cmocka_unit_test(a_flush_reports_a_lost_write_while_later_ones_keep_coming),
      cmocka_unit_test(a_full_subscriber_does_not_hold_up_a_flush_while_writes_keep_coming),
      cmocka_unit_test(a_run_of_deliveries_fits_in_its_links_frames),
      cmocka_unit_test(a_forwarder_refuses_an_answer_that_is_too_large_for_the_way_back),
      cmocka_unit_test(a_subscriber_is_told_of_an_outage_though_there_is_no_memory),
      cmocka_unit_test(a_sample_that_cannot_be_queued_leaves_its_resumed_flag_to_the_next),
      cmocka_unit_test(a_gap_is_told_after_values_that_came_ahead_of_a_lost_grant),
      cmocka_unit_test(a_subscription_from_before_a_break_is_not_heard_through_a_forwarder),
      cmocka_unit_test(a_restarted_writer_does_not_take_its_predecessors_receipt_for_its_own),
      cmocka_unit_test(a_count_of_lost_writes_outlives_the_write_that_carried_it),
  };
  return cmocka_run_group_tests(cases, NULL, NULL);
}
