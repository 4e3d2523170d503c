/* Links that come and go, on the node or further on. */
#include "line.h"

static int state_in(const tracer_value_t* value) {
  const tracer_span_t bytes = tracer_value_bytes(value);
  assert_int_equal(bytes.len, 1);
  return *(const uint8_t*)bytes.data;
}

static int take_state(tracer_sub_t* sub) {
  tracer_sample_t sample;
  size_t count = 0;
  OK(tracer_take(sub, &sample, 1, &count, PATIENCE));
  const int state = state_in(sample.value);
  tracer_samples_release(&sample, count);
  return state;
}

RULE(a_link_shows_its_state_here_and_to_peers) {
  LAY();
  const char* url = reserve_url();
  assert_int_equal(tracer_link_state(line.far, "/in"), TRACER_LINK_LISTENING);
  REFUSED(TRACER_NOT_FOUND, "/arm", tracer_link_state(line.far, "/arm"));
  OK(tracer_connect(line.far, "/arm", url));
  assert_int_equal(tracer_link_state(line.far, "/arm"), TRACER_LINK_DIALLING);
  tracer_sub_t* earlier = HEAR(line.near, over("/arm"), NULL, NEW(tally_t));
  tracer_sub_t* sub =
      HEAR(line.near, over("/arm"), NULL, NEW(tally_t), .flags = TRACER_SUB_CURRENT);
  tracer_unsubscribe(disown(earlier));
  assert_int_equal(take_state(sub), TRACER_LINK_DIALLING);

  tracer_node_t* arm = open_node(NULL);
  listen_at(arm, "/in", url);
  assert_int_equal(take_state(sub), TRACER_LINK_UP);
  assert_int_equal(tracer_link_state(line.far, "/arm"), TRACER_LINK_UP);
  OK(tracer_unmount(arm, "/in"));
  assert_int_equal(take_state(sub), TRACER_LINK_RECONNECTING);
  assert_int_equal(tracer_link_state(line.far, "/arm"), TRACER_LINK_RECONNECTING);
  const tracer_value_t* value = NULL;
  OK(tracer_read(open_vertex(line.near, over("/arm"), 0), PATIENCE, &value));
  assert_int_equal(state_in(value), TRACER_LINK_RECONNECTING);
  tracer_value_release(value);

  OK(tracer_unmount(line.far, "/arm"));
  assert_int_equal(take_state(sub), 0);
  EXPECT(TRACER_NOT_FOUND, tracer_link_state(line.far, "/arm"));
}

RULE(unmounting_ends_what_is_under_the_mount_and_frees_the_path) {
  LAY();
  OK(put(open_vertex(line.far, "/x", 0), 1));
  tally_t* tally = NEW(tally_t);
  HEAR(line.near, "/far/x", count_sample, tally);
  tracer_vertex_t* remote = open_vertex(line.near, "/far/x", 0);
  answers_t* answers = NEW(answers_t);
  OK(tracer_await_async(remote, TRACER_FOREVER, count_answer, answers));
  OK(tracer_unmount(line.near, "/far"));
  EVENTUALLY(tally->downs == 1 && answers->calls == 1);
  EXPECT(TRACER_LINK_DOWN, answers->status);
  EXPECT(TRACER_LINK_DOWN, put(remote, 2));
  assert_int_equal(stored(remote), TRACER_LINK_DOWN);
  REFUSED(TRACER_NOT_FOUND, "/far", tracer_unmount(line.near, "/far"));
  dial(line.near, "/far", line.urls[1]);
  assert_int_equal(stored(open_vertex(line.near, "/far/x", 0)), 1);
}

RULE(a_flush_reports_what_was_queued_for_an_unmounted_link) {
  tracer_node_t* node = open_node(NULL);
  OK(tracer_connect(node, "/far", reserve_url()));
  OK(put(open_vertex(node, "/far/x", 0), 1));
  OK(tracer_unmount(node, "/far"));
  REFUSED(TRACER_LINK_DOWN, "/far", tracer_flush(node, PATIENCE));
  OK(tracer_flush(node, PATIENCE));
}

RULE(a_subscriber_is_told_of_a_forwarders_restart_and_carries_on) {
  LAY();
  tally_t* tally = NEW(tally_t);
  HEAR(line.near, over("/x"), count_sample, tally);
  close_forwarder(line.forwarders);
  reopen_forwarder(line.forwarders);
  EVENTUALLY(tally->lives == 2);
  assert_int_equal(tally->downs, 1);
  OK(put(open_vertex(line.far, "/x", 0), 1));
  assert_true(reach(&tally->last, 1));
  assert_int_equal(tally->resumed, 1);
}

RULE(a_subscription_follows_a_link_that_is_mounted_after_it) {
  LAY();
  tally_t* tally = NEW(tally_t);
  HEAR(line.near, over("/arm/x"), count_sample, tally);
  tracer_node_t* arm = open_node(NULL);
  dial(line.far, "/arm", listen_at(arm, "/in", reserve_url()));
  tracer_vertex_t* vertex = open_vertex(arm, "/x", 0);
  OK(tracer_wait_subscribers(vertex, 1, PATIENCE));
  OK(put(vertex, 1));
  assert_true(reach(&tally->last, 1));
}

/* The forwarder dials both ends, so the route to the restarted consumer is the same as before. */
RULE(a_restarted_consumer_does_not_hear_its_predecessors_subscription) {
  LAY();
  const char* url = reserve_url();
  OK(tracer_connect(line.nodes[1], "/back", text("%s?allow=read", url)));
  tally_t* tally = NULL;
  const char* paths[] = {"/in/p0/far/old", "/in/p0/far/new"};
  for (size_t life = 0; life < COUNT(paths); ++life) {
    process_t* consumer = spawn("consumer");
    OK(ORDER(consumer, LISTEN, url));
    EVENTUALLY(tracer_link_state(line.nodes[1], "/back") == TRACER_LINK_UP);
    /* It has named its client once it answers. */
    assert_int_equal(stored(open_vertex(line.nodes[1], "/back/none", 0)), TRACER_NOT_FOUND);
    OK(ORDER(consumer, SUBSCRIBE, paths[life]));
    tracer_vertex_t* vertex = open_vertex(line.far, strrchr(paths[life], '/'), 0);
    OK(tracer_wait_subscribers(vertex, 1, PATIENCE));
    if (life != 0) OK(put(open_vertex(line.far, "/old", 0), 99));
    OK(put(vertex, 1));
    OK(ORDER(consumer, TAKE, .last = 1));
    tally = &consumer->tally;
    assert_int_equal(tally->last, 1);
    ASSERT_COMPLETE(tally, 1);
    slay(consumer);
    EVENTUALLY(tracer_link_state(line.nodes[1], "/back") != TRACER_LINK_UP);
  }
}

RULE(writes_that_a_forwarder_could_not_pass_on_are_counted_lost) {
  LAY();
  tally_t* tally = NEW(tally_t);
  subscribe(line.far, "/x", NULL, count_sample, tally);
  tracer_vertex_t* remote = open_vertex(line.near, over("/x"), 0);
  OK(tracer_unmount(line.far, "/in"));
  EVENTUALLY(tracer_link_state(line.nodes[1], "/far") == TRACER_LINK_RECONNECTING);
  OK(put_run(run_of(remote, 1, 3, SMALL)));
  EXPECT(TRACER_LINK_DOWN, tracer_flush(line.near, PATIENCE));
  listen_at(line.far, "/in", line.urls[2]);
  OK(tracer_wait_link(line.nodes[1], "/far", PATIENCE));
  OK(put(remote, 4));
  OK(tracer_flush(line.near, PATIENCE));
  ASSERT_LOSS_IS_EXACT(tally, 4);
}

RUN(ACROSS(a_link_shows_its_state_here_and_to_peers, 0),
    ACROSS(a_link_shows_its_state_here_and_to_peers, 1),
    ACROSS(unmounting_ends_what_is_under_the_mount_and_frees_the_path, 0),
    TEST(a_flush_reports_what_was_queued_for_an_unmounted_link),
    ACROSS_ONE_AND_TWO(a_subscriber_is_told_of_a_forwarders_restart_and_carries_on),
    ACROSS(a_subscription_follows_a_link_that_is_mounted_after_it, 0),
    ACROSS(a_subscription_follows_a_link_that_is_mounted_after_it, 1),
    ACROSS(a_restarted_consumer_does_not_hear_its_predecessors_subscription, 1),
    ACROSS(writes_that_a_forwarder_could_not_pass_on_are_counted_lost, 1))
