/* What a peer may do on a node and through it, and how much. */
#include "line.h"

RULE(a_reader_reads_and_subscribes_but_changes_nothing) {
  LAY(.near_may = "read", .others_may = "admin");
  tracer_vertex_t* there = open_vertex(line.far, "/x", PATIENCE);
  OK(put(there, 1));
  tracer_sub_t* all = subscribe(line.far, "/", NULL, NULL, NULL);
  assert_int_equal(stored(open_vertex(line.near, over("/x"), 0)), 1);

  /* The last looks like the route of a delivery, which needs no rights. */
  const char* paths[] = {"/x", "/new", "/x/~s1"};
  for (size_t at = 0; at < COUNT(paths); ++at) {
    tracer_vertex_t* remote = open_vertex(line.near, over(paths[at]), 0);
    assert_true(write_number(remote, 2) < 0);
    OK(put(remote, 3));
    assert_true(tracer_flush(line.near, PATIENCE) < 0);
  }
  EXPECT(TRACER_DENIED, write_number(open_vertex(line.near, over("/x"), 0), 2));
  EXPECT(TRACER_DENIED, tracer_wire(open_vertex(line.near, over("/x"), 0), "/in/p0/y", PATIENCE));
  EXPECT(TRACER_TIMEOUT, try_take(all, 0));
  assert_int_equal(stored(there), 1);

  /* More than one window, so its credit gets through. */
  tally_t* tally = NEW(tally_t);
  HEAR(line.near, over("/x"), count_sample, tally);
  OK(put_run(run_of(there, 1, 3000, 4 * KIB)));
  OK(tracer_flush(line.far, PATIENCE));
  ASSERT_COMPLETE(tally, 3000);
}

RULE(a_dialled_peer_delivers_but_may_ask_for_nothing) {
  LAY();
  tally_t* tally = NEW(tally_t);
  HEAR(line.near, over("/x"), count_sample, tally);
  OK(put(open_vertex(line.far, "/x", 0), 1));
  OK(tracer_flush(line.far, PATIENCE));
  ASSERT_COMPLETE(tally, 1);

  const char* path = "/own";
  for (int index = line.forwarders; index >= 0; --index) {
    tracer_vertex_t* own = open_vertex(line.nodes[index], "/own", 0);
    OK(put(own, 1));
    path = text("/in/p0%s", path);
    tracer_vertex_t* remote = open_vertex(line.far, path, 0);
    assert_int_equal(stored(remote), TRACER_DENIED);
    EXPECT(TRACER_DENIED, write_number(remote, 2));
    tally_t* refused = NEW(tally_t);
    subscribe(line.far, path, SUB_OPTIONS(.on_state = count_state), count_sample, refused);
    EVENTUALLY(refused->refusal == TRACER_DENIED);
    assert_int_equal(stored(own), 1);
  }
}

enum { LIMIT = 4 };

/* Another client of the far node, which has an allowance of its own. */
static tracer_node_t* open_neighbour(void) {
  tracer_node_t* node = open_node(NULL);
  dial(node, "/far", line.urls[1]);
  return node;
}

RULE(a_subscription_past_the_limit_is_refused_until_another_ends) {
  LAY(.far = NODE_OPTIONS(.max_per_peer = LIMIT));
  tracer_sub_t* last = NULL;
  for (int at = 0; at < LIMIT; ++at) last = HEAR(line.near, "/far/x", NULL, NEW(tally_t));
  tally_t* extra = NEW(tally_t);
  subscribe(line.near, "/far/x", SUB_OPTIONS(.on_state = count_state), count_sample, extra);
  EVENTUALLY(extra->refusal == TRACER_BACKPRESSURE);
  HEAR(open_neighbour(), "/far/x", NULL, NEW(tally_t));
  assert_int_equal(extra->lives, 0);
  tracer_unsubscribe(disown(last));
  EVENTUALLY(extra->lives == 1);
}

RULE(an_await_past_the_limit_is_refused_and_the_others_are_answered) {
  LAY(.far = NODE_OPTIONS(.max_per_peer = LIMIT));
  open_vertex(line.far, "/x", 0);
  tracer_vertex_t* remote = open_vertex(line.near, "/far/x", 0);
  answers_t* answers = NEW(answers_t);
  for (int at = 0; at < LIMIT; ++at)
    OK(tracer_await_async(remote, PATIENCE, count_answer, answers));
  const tracer_value_t* value = NULL;
  EXPECT(TRACER_BACKPRESSURE, tracer_await(remote, PATIENCE, &value));
  tracer_vertex_t* neighbours = open_vertex(open_neighbour(), "/far/x", 0);
  OK(tracer_await_async(neighbours, PATIENCE, count_answer, answers));
  OK(write_number(neighbours, 5));
  assert_true(reach(&answers->calls, LIMIT + 1));
  assert_int_equal(answers->number, 5);
  EXPECT(TRACER_TIMEOUT, tracer_await(remote, MOMENT, &value));
}

RULE(a_peer_creates_only_so_many_vertices) {
  LAY(.far = NODE_OPTIONS(.max_per_peer = LIMIT));
  open_vertex(line.far, "/box", 0);
  subscribe(line.far, "/box", NULL, NULL, NULL);
  EXPECT(TRACER_BACKPRESSURE, write_number(open_vertex(line.near, "/far/box/a/b/c/d/e", 0), 1));
  for (int at = 0; at < LIMIT; ++at)
    OK(write_number(open_vertex(line.near, text("/far/box/%d", at), 0), 1));
  EXPECT(TRACER_BACKPRESSURE, write_number(open_vertex(line.near, "/far/box/more", 0), 1));
  OK(write_number(open_vertex(line.near, "/far/box/0", 0), 2));
  OK(write_number(open_vertex(open_neighbour(), "/far/box/more", 0), 1));
}

RUN(ACROSS(a_reader_reads_and_subscribes_but_changes_nothing, 0),
    ACROSS_ONE_AND_TWO(a_reader_reads_and_subscribes_but_changes_nothing),
    ACROSS(a_dialled_peer_delivers_but_may_ask_for_nothing, 0),
    ACROSS_ONE_AND_TWO(a_dialled_peer_delivers_but_may_ask_for_nothing),
    ACROSS(a_subscription_past_the_limit_is_refused_until_another_ends, 0),
    ACROSS(an_await_past_the_limit_is_refused_and_the_others_are_answered, 0),
    ACROSS(a_peer_creates_only_so_many_vertices, 0))
