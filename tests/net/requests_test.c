/* Reading, writing, awaiting and wiring on another node. */
#include "line.h"

RULE(a_write_is_stored_and_read_back) {
  LAY();
  tracer_vertex_t* there = open_vertex(line.far, "/x", 0);
  OK(put(open_vertex(line.far, "/x/child", 0), 9));
  tracer_vertex_t* remote = open_vertex(line.near, over("/x"), 0);
  assert_int_equal(stored(remote), TRACER_NOT_FOUND);
  OK(write_number(remote, 1));
  assert_int_equal(stored(there), 1);
  OK(put(there, 2));
  assert_int_equal(stored(remote), 2);
  REFUSED(TRACER_NOT_FOUND, over("/y"), write_number(open_vertex(line.near, over("/y"), 0), 1));
}

static tracer_status_t await_seven(void* vertex) {
  const tracer_value_t* value = NULL;
  tracer_status_t status = tracer_await(vertex, TRACER_FOREVER, &value);
  if (status >= 0 && number_in(tracer_value_bytes(value).data) != 7) status = TRACER_TYPE_MISMATCH;
  tracer_value_release(value);
  return status;
}

RULE(an_await_gives_the_next_value_and_blocks_no_other_request) {
  LAY();
  OK(put(open_vertex(line.far, "/x", 0), 1));
  tracer_vertex_t* remote = open_vertex(line.near, over("/x"), 0);
  const tracer_value_t* value = NULL;
  REFUSED(TRACER_TIMEOUT, "nothing was written", tracer_await(remote, MOMENT, &value));
  thread_t* waiter = start_blocked(await_seven, remote);
  assert_int_equal(stored(remote), 1);
  EVENTUALLY(write_number(remote, 7) == TRACER_OK && has_ended(waiter));
  OK(finish(waiter));
}

RULE(each_asynchronous_call_is_answered_once) {
  LAY();
  OK(put(open_vertex(line.far, "/x", 0), 1));
  enum { AWAIT, FIRST_READ, WRITE, SECOND_READ, MISSING, EXPIRED, CALLS };
  answers_t* answers = scratch(CALLS * sizeof *answers);
  tracer_vertex_t* remote = open_vertex(line.near, over("/x"), 0);
  const long two = 2;
  OK(tracer_await_async(remote, PATIENCE, count_answer, &answers[AWAIT]));
  OK(tracer_read_async(remote, PATIENCE, count_answer, &answers[FIRST_READ]));
  OK(tracer_write_async(remote, &two, sizeof two, PATIENCE, count_answer, &answers[WRITE]));
  OK(tracer_read_async(remote, PATIENCE, count_answer, &answers[SECOND_READ]));
  OK(tracer_read_async(open_vertex(line.near, over("/y"), 0), PATIENCE, count_answer,
                       &answers[MISSING]));
  OK(tracer_await_async(remote, MOMENT, count_answer, &answers[EXPIRED]));
  tracer_vertex_close(disown(remote));

  const long numbers[CALLS] = {[AWAIT] = 2, [FIRST_READ] = 1, [SECOND_READ] = 2};
  const int statuses[CALLS] = {[MISSING] = TRACER_NOT_FOUND, [EXPIRED] = TRACER_TIMEOUT};
  for (int call = 0; call < CALLS; ++call) assert_true(reach(&answers[call].calls, 1));
  OK(tracer_node_close(disown(line.near)));
  for (int call = 0; call < CALLS; ++call) {
    assert_int_equal(answers[call].calls, 1);
    assert_int_equal(answers[call].number, numbers[call]);
    EXPECT(statuses[call], answers[call].status);
  }
}

RULE(closing_answers_the_calls_that_are_open) {
  LAY();
  open_vertex(line.far, "/x", 0);
  answers_t* answers = NEW(answers_t);
  OK(tracer_await_async(open_vertex(line.near, over("/x"), 0), TRACER_FOREVER, count_answer,
                        answers));
  OK(tracer_node_close(disown(line.near)));
  assert_int_equal(answers->calls, 1);
  EXPECT(TRACER_CLOSED, answers->status);
}

RULE(a_request_that_nobody_answers_times_out) {
  LAY(.near = NODE_OPTIONS(.request_timeout_ns = MOMENT),
      .far = NODE_OPTIONS(.flags = TRACER_NODE_DRIVEN));
  tracer_vertex_t* remote = open_vertex(line.near, over("/x"), 0);
  answers_t* answers = NEW(answers_t);
  OK(tracer_read_async(remote, TRACER_FOREVER, count_answer, answers));
  REFUSED(TRACER_TIMEOUT, "did not answer", tracer_write(remote, "", 0, TRACER_FOREVER));
  assert_true(reach(&answers->calls, 1));
  EXPECT(TRACER_TIMEOUT, answers->status);
}

RULE(a_request_over_a_dead_link_further_on_fails_at_once) {
  LAY();
  OK(tracer_node_close(disown(line.far)));
  EVENTUALLY(tracer_link_state(line.nodes[line.forwarders], "/far") == TRACER_LINK_RECONNECTING);
  tracer_vertex_t* remote = open_vertex(line.near, over("/x"), 0);
  REFUSED(TRACER_LINK_DOWN, "on the way", write_number(remote, 1));
  OK(put(remote, 1));
  REFUSED(TRACER_LINK_DOWN, over("/x"), tracer_flush(line.near, PATIENCE));
}

RULE(an_endless_await_ends_when_a_link_further_on_breaks) {
  LAY();
  OK(put(open_vertex(line.far, "/x", 0), 1));
  tracer_vertex_t* remote = open_vertex(line.near, over("/x"), 0);
  answers_t* answers = NEW(answers_t);
  for (int at = 0; at < 2; ++at)
    OK(tracer_await_async(remote, TRACER_FOREVER, count_answer, answers));
  assert_int_equal(stored(remote), 1);
  OK(tracer_unmount(line.nodes[line.forwarders], "/far"));
  assert_true(reach(&answers->calls, 2));
  EXPECT(TRACER_LINK_DOWN, answers->status);
}

RULE(remote_calls_refuse_a_local_vertex_and_a_value_past_the_frame) {
  LAY(.near = NODE_OPTIONS(.max_frame = KIB));
  REFUSED(TRACER_INVALID_ARGUMENT, "not under a mount",
          write_number(open_vertex(line.near, "/x", 0), 1));
  REFUSED(TRACER_TOO_LARGE, "1024",
          tracer_write(open_vertex(line.near, over("/x"), 0), scratch(KIB), KIB, PATIENCE));
}

/* A node that the far one has dialled at /third. */
static tracer_node_t* open_third(void) {
  tracer_node_t* third = open_node(NULL);
  dial(line.far, "/third", listen_at(third, "/in", reserve_url()));
  return third;
}

RULE(a_wire_feeds_a_third_node_and_outlives_the_node_that_asked) {
  LAY(.near_may = "admin", .others_may = "admin");
  tracer_sub_t* sub = subscribe(open_third(), "/sink", NULL, NULL, NULL);
  tracer_vertex_t* source = open_vertex(line.far, "/x", PATIENCE);
  OK(tracer_wire(open_vertex(line.near, over("/x"), 0), "/third/sink", PATIENCE));
  OK(tracer_node_close(disown(line.near)));
  OK(put_run(run_of(source, 1, 1000, SMALL)));
  tally_t* tally = NEW(tally_t);
  OK(take_through(sub, tally, 1000));
  ASSERT_COMPLETE(tally, 1000);
  OK(tracer_unmount(line.far, "/third"));
  EXPECT(TRACER_TIMEOUT, tracer_wait_subscribers(source, 1, 0));
}

RULE(wiring_needs_admin_on_the_first_node_too) {
  LAY(.near_may = "write", .others_may = "admin");
  open_third();
  tracer_vertex_t* source = open_vertex(line.far, "/x", 0);
  EXPECT(TRACER_DENIED, tracer_wire(open_vertex(line.near, over("/x"), 0), "/third/y", PATIENCE));
  EXPECT(TRACER_TIMEOUT, tracer_wait_subscribers(source, 1, 0));
}

RULE(a_wire_to_a_path_that_leads_through_no_link_is_refused) {
  LAY(.near_may = "admin", .others_may = "admin");
  open_third();
  tracer_vertex_t* source = open_vertex(line.far, "/x", 0);
  const char* targets[] = {"/thrid/sink", "/third", "/sink"};
  for (size_t at = 0; at < COUNT(targets); ++at) {
    REFUSED(TRACER_INVALID_PATH, targets[at],
            tracer_wire(open_vertex(line.near, over("/x"), 0), targets[at], PATIENCE));
  }
  EXPECT(TRACER_TIMEOUT, tracer_wait_subscribers(source, 1, 0));
}

#define AT_ANY_DISTANCE(test) ACROSS(test, 0), ACROSS_ONE_AND_TWO(test)

RUN(AT_ANY_DISTANCE(a_write_is_stored_and_read_back),
    AT_ANY_DISTANCE(an_await_gives_the_next_value_and_blocks_no_other_request),
    AT_ANY_DISTANCE(each_asynchronous_call_is_answered_once),
    ACROSS(closing_answers_the_calls_that_are_open, 1),
    ACROSS(a_request_that_nobody_answers_times_out, 1),
    ACROSS_ONE_AND_TWO(a_request_over_a_dead_link_further_on_fails_at_once),
    ACROSS_ONE_AND_TWO(an_endless_await_ends_when_a_link_further_on_breaks),
    ACROSS(remote_calls_refuse_a_local_vertex_and_a_value_past_the_frame, 0),
    AT_ANY_DISTANCE(a_wire_feeds_a_third_node_and_outlives_the_node_that_asked),
    AT_ANY_DISTANCE(wiring_needs_admin_on_the_first_node_too),
    ACROSS(a_wire_to_a_path_that_leads_through_no_link_is_refused, 0))
