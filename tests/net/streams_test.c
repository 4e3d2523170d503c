/* Subscriptions and publishes that cross forwarders. */
#include <stdlib.h>

#include "line.h"

RULE(samples_come_in_order_with_their_whole_path) {
  LAY();
  OK(put(open_vertex(line.far, "/s/old", 0), 1));
  tracer_sub_t* sub = HEAR(line.near, over("/s"), NULL, NEW(tally_t), .flags = TRACER_SUB_CURRENT);
  const char* paths[] = {"/s/old", "/s/a/b", "/s", "/s", "/s/c"};
  for (size_t at = 1; at < COUNT(paths); ++at)
    OK(put(open_vertex(line.far, paths[at], 0), (long)at + 1));
  for (size_t at = 0; at < COUNT(paths); ++at) {
    const taken_t taken = take_one(sub);
    assert_int_equal(taken.number, at + 1);
    assert_int_equal(taken.lost | taken.flags, 0);
    assert_string_equal(taken.path, over(paths[at]));
  }
}

RULE(unsubscribing_reaches_the_producer) {
  LAY();
  tracer_vertex_t* vertex = open_vertex(line.far, "/x", 0);
  tracer_sub_t* sub = HEAR(line.near, over("/x"), NULL, NEW(tally_t));
  OK(tracer_wait_subscribers(open_vertex(line.near, over("/x"), 0), 1, PATIENCE));
  tracer_unsubscribe(disown(sub));
  assert_int_equal(stored(open_vertex(line.near, over("/x"), 0)), TRACER_NOT_FOUND);
  EXPECT(TRACER_TIMEOUT, tracer_wait_subscribers(vertex, 1, 0));
}

RULE(a_waiting_publisher_loses_nothing_and_holds_up_no_other_subscription) {
  LAY();
  tally_t* slow = NEW(tally_t);
  tally_t* quick = NEW(tally_t);
  tracer_sub_t* sub = HEAR(line.near, over("/slow"), NULL, slow, .backlog = 64 * KIB);
  HEAR(line.near, over("/quick"), count_sample, quick);
  thread_t* blocked =
      start_blocked(put_run, run_of(open_vertex(line.far, "/slow", PATIENCE), 1, 5000, KIB));
  OK(put_run(run_of(open_vertex(line.far, "/quick", PATIENCE), 1, 5000, KIB)));
  assert_true(reach(&quick->last, 5000));
  assert_false(has_ended(blocked));
  OK(take_through(sub, slow, 5000));
  OK(finish(blocked));
  ASSERT_COMPLETE(slow, 5000);
  ASSERT_COMPLETE(quick, 5000);
}

RULE(waiting_writes_lose_nothing_and_hold_up_no_other_vertex) {
  LAY(.near = NODE_OPTIONS(.backlog = MIB));
  tally_t* slow = NEW(tally_t);
  tally_t* quick = NEW(tally_t);
  tracer_sub_t* sub = subscribe(line.far, "/slow", SUB_OPTIONS(.backlog = 64 * KIB), NULL, NULL);
  subscribe(line.far, "/quick", NULL, count_sample, quick);
  thread_t* blocked = start_blocked(
      put_run, run_of(open_vertex(line.near, over("/slow"), PATIENCE), 1, 3000, 4 * KIB));
  OK(put_run(run_of(open_vertex(line.near, over("/quick"), PATIENCE), 1, 3000, 4 * KIB)));
  assert_true(reach(&quick->last, 3000));
  assert_false(has_ended(blocked));
  OK(take_through(sub, slow, 3000));
  OK(finish(blocked));
  OK(tracer_flush(line.near, PATIENCE));
  ASSERT_COMPLETE(slow, 3000);
  ASSERT_COMPLETE(quick, 3000);
}

RULE(a_flush_returns_once_the_other_end_has_everything) {
  LAY();
  tally_t* delivered = NEW(tally_t);
  tally_t* written = NEW(tally_t);
  HEAR(line.near, over("/out"), count_sample, delivered);
  subscribe(line.far, "/back", NULL, count_sample, written);
  OK(put_run(run_of(open_vertex(line.far, "/out", 0), 1, 3000, KIB)));
  OK(tracer_flush(line.far, PATIENCE));
  ASSERT_COMPLETE(delivered, 3000);
  OK(put_run(run_of(open_vertex(line.near, over("/back"), 0), 1, 3000, KIB)));
  OK(tracer_flush(line.near, PATIENCE));
  ASSERT_COMPLETE(written, 3000);
}

RULE(a_flush_reports_a_write_that_the_far_node_refused) {
  LAY();
  OK(put(open_vertex(line.near, over("/unwanted"), 0), 1));
  REFUSED(TRACER_NOT_FOUND, over("/unwanted"), tracer_flush(line.near, PATIENCE));
  OK(tracer_flush(line.near, PATIENCE));
}

RULE(a_full_subscriber_is_told_exactly_what_it_missed) {
  LAY();
  tally_t* tally = NEW(tally_t);
  tracer_sub_t* sub = HEAR(line.near, over("/x"), NULL, tally, .backlog = 64 * KIB);
  run_t* run = run_of(open_vertex(line.far, "/x", 0), 1, 5000, KIB);
  OK(put_run(run));
  OK(take_through(sub, tally, 5000));
  ASSERT_LOSS_IS_EXACT(tally, 5000);
  assert_in_range(tally->lost, 1, run->lagged);
}

RULE(writes_that_did_not_fit_are_counted_exactly) {
  LAY(.near = NODE_OPTIONS(.backlog = 64 * KIB));
  tally_t* tally = NEW(tally_t);
  tracer_sub_t* sub = subscribe(line.far, "/x", SUB_OPTIONS(.backlog = 64 * KIB), NULL, NULL);
  OK(put_run(run_of(open_vertex(line.near, over("/x"), 0), 1, 5000, 4 * KIB)));
  OK(tracer_flush(line.near, PATIENCE));
  OK(take_through(sub, tally, 5000));
  ASSERT_LOSS_IS_EXACT(tally, 5000);
}

RULE(a_value_too_large_for_a_forwarders_next_link_is_counted_lost) {
  LAY();
  tracer_node_t* narrow = open_node(NODE_OPTIONS(.max_frame = 4 * KIB));
  dial(narrow, "/a/long/mount/makes/each/frame/grow", line.urls[line.forwarders + 1]);
  dial(line.near, "/narrow", listen_at(narrow, "/in", reserve_url()));
  tally_t* tally = NEW(tally_t);
  HEAR(line.near, "/narrow/a/long/mount/makes/each/frame/grow/x", count_sample, tally);
  tracer_vertex_t* vertex = open_vertex(line.far, "/x", 0);
  OK(put_sized(vertex, 1, 4 * KIB - 84));
  OK(put(vertex, 2));
  assert_true(reach(&tally->last, 2));
  ASSERT_LOSS_IS_EXACT(tally, 2);
  assert_int_equal(tally->downs, 0);
}

RULE(many_subscriptions_lose_nothing_behind_a_link_that_stalls) {
  enum { SUBSCRIPTIONS = 40, VALUES = 20 };
  LAY(.forwarders = NODE_OPTIONS(.backlog = MIB));
  tracer_node_t* stalling = open_node(NODE_OPTIONS(.flags = TRACER_NODE_DRIVEN));
  dial(stalling, "/far", line.urls[1]);
  tally_t* tallies = scratch(SUBSCRIPTIONS * sizeof *tallies);
  for (int at = 0; at < SUBSCRIPTIONS; ++at)
    subscribe(stalling, over("/x"), NULL, count_sample, &tallies[at]);
  tracer_vertex_t* vertex = open_vertex(line.far, "/x", PATIENCE);
  OK(tracer_wait_subscribers(vertex, SUBSCRIPTIONS, PATIENCE));
  OK(put_run(run_of(vertex, 1, VALUES, 32 * KIB)));
  /* The reply follows those values through the forwarder. */
  for (int round = 0; round < 20; ++round)
    assert_int_equal(stored(open_vertex(line.near, over("/x"), 0)), VALUES);
  for (int at = 0; at < SUBSCRIPTIONS; ++at) {
    EVENTUALLY(tallies[at].last == VALUES || (tracer_node_poll(stalling, MOMENT), false));
    ASSERT_COMPLETE(&tallies[at], VALUES);
  }
}

static void note_bytes(void* bytes, const tracer_record_t* record) {
  if (strcmp(record->path, "/far") == 0)
    *(uint64_t*)bytes = record->bytes_sent + record->bytes_received;
}

static uint64_t bytes_at_near(void) {
  uint64_t bytes = 0;
  OK(tracer_inspect(line.near, "/", TRACER_RECORD_LINK, 0, note_bytes, &bytes));
  return bytes;
}

/* Its first write is acknowledged, so the rest may go in runs. */
static tracer_vertex_t* open_lane(const char* path) {
  tracer_vertex_t* remote = open_vertex(line.near, path, PATIENCE);
  OK(put(remote, 1));
  OK(tracer_flush(line.near, PATIENCE));
  return remote;
}

RULE(a_burst_of_small_values_shares_frames_in_both_directions) {
  enum { VALUES = 50000, BARE_FRAME = 32 };
  LAY();
  tally_t* written = NEW(tally_t);
  tally_t* delivered = NEW(tally_t);
  subscribe(line.far, "/back", NULL, count_sample, written);
  HEAR(line.near, over("/out"), count_sample, delivered);
  OK(put_run(run_of(open_lane(over("/back")), 2, VALUES, SMALL)));
  OK(tracer_flush(line.near, PATIENCE));
  OK(put_run(run_of(open_vertex(line.far, "/out", PATIENCE), 1, VALUES, SMALL)));
  OK(tracer_flush(line.far, PATIENCE));
  ASSERT_COMPLETE(written, VALUES);
  ASSERT_COMPLETE(delivered, VALUES);
  assert_in_range(bytes_at_near(), 2 * VALUES * SMALL, 2 * VALUES * BARE_FRAME);
}

static tracer_status_t refuse_tenths(void* ctx, tracer_span_t caller, const tracer_value_t* value) {
  (void)ctx, (void)caller;
  return number_in(tracer_value_bytes(value).data) % 10 == 0 ? TRACER_TYPE_MISMATCH : TRACER_OK;
}

RULE(each_write_of_a_run_is_accepted_or_refused_by_itself) {
  LAY();
  tally_t* tally = NEW(tally_t);
  subscribe(line.far, "/x", NULL, count_sample, tally);
  const tracer_handlers_t handlers = {sizeof handlers, .admit = refuse_tenths};
  tracer_vertex_t* there = open_vertex(line.far, "/x", 0);
  OK(tracer_set_handlers(there, &handlers, NULL));
  tracer_vertex_t* remote = open_lane(over("/x"));
  OK(put_run(run_of(remote, 2, 5000, SMALL)));
  REFUSED(TRACER_TYPE_MISMATCH, "(500 failed", tracer_flush(line.near, PATIENCE));
  assert_int_equal(tally->received, 4500);

  const tracer_acl_entry_t readers = {TRACER_EVERYONE, TRACER_RIGHT_READ, 0, 0};
  OK(tracer_set_acl(there, &readers, 1));
  OK(put_run(run_of(remote, 1, 3000, SMALL)));
  REFUSED(TRACER_DENIED, "(3000 failed", tracer_flush(line.near, PATIENCE));
}

RULE(runs_that_a_forwarder_refuses_are_counted_exactly) {
  LAY();
  tally_t* tally = NEW(tally_t);
  subscribe(line.far, "/x", NULL, count_sample, tally);
  tracer_vertex_t* remote = open_lane(over("/x"));
  OK(tracer_unmount(line.far, "/in"));
  EVENTUALLY(tracer_link_state(line.nodes[1], "/far") != TRACER_LINK_UP);
  OK(put_run(run_of(remote, 2, 3000, SMALL)));
  EXPECT(TRACER_LINK_DOWN, tracer_flush(line.near, PATIENCE));
  listen_at(line.far, "/in", line.urls[2]);
  OK(tracer_wait_link(line.nodes[1], "/far", PATIENCE));
  OK(put(remote, 3001));
  OK(tracer_flush(line.near, PATIENCE));
  ASSERT_LOSS_IS_EXACT(tally, 3001);
}

RULE(no_run_takes_a_route_with_a_narrow_link_in_the_middle) {
  LAY();
  tracer_node_t* narrow = open_node(NODE_OPTIONS(.max_frame = KIB));
  tracer_node_t* before = open_node(NULL);
  dial(narrow, "/on", line.urls[1]);
  dial(before, "/on", listen_at(narrow, "/in", reserve_url()));
  dial(line.near, "/by", listen_at(before, "/in", reserve_url()));
  tally_t* written = NEW(tally_t);
  tally_t* delivered = NEW(tally_t);
  subscribe(line.far, "/back", NULL, count_sample, written);
  HEAR(line.near, "/by/on/on/far/out", count_sample, delivered);
  OK(put_run(run_of(open_lane("/by/on/on/far/back"), 2, 3000, SMALL)));
  OK(put_run(run_of(open_vertex(line.far, "/out", PATIENCE), 1, 3000, SMALL)));
  OK(tracer_flush(line.near, PATIENCE));
  OK(tracer_flush(line.far, PATIENCE));
  ASSERT_COMPLETE(written, 3000);
  ASSERT_COMPLETE(delivered, 3000);
}

RULE(a_hub_pauses_a_waiting_writer_for_a_slow_remote_subscriber) {
  enum { VALUES = 100000 };
  LAY(.near = NODE_OPTIONS(.backlog = 256 * KIB));
  open_vertex(line.far, "/x", 0);
  tracer_node_t* reader = open_node(NULL);
  dial(reader, "/hub", line.urls[1]);
  tally_t* tally = NEW(tally_t);
  tracer_sub_t* sub = HEAR(reader, "/hub/x", NULL, tally, .backlog = 64 * KIB);
  thread_t* blocked = start_blocked(put_run, run_of(open_lane("/far/x"), 2, VALUES, SMALL));
  OK(take_through(sub, tally, VALUES));
  OK(finish(blocked));
  ASSERT_COMPLETE(tally, VALUES);
}

static counter_t large_blocks;
static counter_t bytes_drawn;

static void* count_alloc(void* ctx, size_t size) {
  (void)ctx;
  large_blocks += size >= MIB;
  bytes_drawn += (long)size;
  return malloc(size);
}

static void count_free(void* ctx, void* block, size_t size) {
  (void)ctx, (void)size;
  free(block);
}

RULE(a_forwarder_sends_a_large_value_from_the_block_that_it_came_in) {
  enum { VALUES = 4 };
  static const tracer_allocator_t counting = {count_alloc, count_free};
  LAY(.forwarders = NODE_OPTIONS(.allocator = &counting));
  tally_t* delivered = NEW(tally_t);
  tally_t* written = NEW(tally_t);
  HEAR(line.near, over("/out"), count_sample, delivered);
  subscribe(line.far, "/back", NULL, count_sample, written);
  large_blocks = bytes_drawn = 0;

  OK(put_run(run_of(open_vertex(line.far, "/out", PATIENCE), 1, VALUES, 8 * MIB)));
  OK(put_run(run_of(open_vertex(line.near, over("/back"), PATIENCE), 1, VALUES, 8 * MIB)));
  assert_int_equal(stored(open_vertex(line.near, over("/out"), 0)), VALUES);
  OK(tracer_flush(line.far, PATIENCE));
  OK(tracer_flush(line.near, PATIENCE));
  ASSERT_COMPLETE(delivered, VALUES);
  ASSERT_COMPLETE(written, VALUES);

  const long crossings = (2L * VALUES + 1) * line.forwarders;
  print_message("%ld crossings of 8 MiB drew %ld large blocks, and %ld other bytes\n", crossings,
                (long)large_blocks, bytes_drawn - (crossings * 8 * (long)MIB));
  assert_int_equal(large_blocks, crossings);
  assert_in_range(bytes_drawn, crossings * 8 * MIB, crossings * (8 * MIB + 128 * KIB));
}

RUN(ACROSS_ONE_AND_TWO(samples_come_in_order_with_their_whole_path),
    ACROSS_ONE_AND_TWO(unsubscribing_reaches_the_producer),
    ACROSS_ONE_AND_TWO(a_waiting_publisher_loses_nothing_and_holds_up_no_other_subscription),
    ACROSS_ONE_AND_TWO(waiting_writes_lose_nothing_and_hold_up_no_other_vertex),
    ACROSS_ONE_AND_TWO(a_flush_returns_once_the_other_end_has_everything),
    ACROSS_ONE_AND_TWO(a_flush_reports_a_write_that_the_far_node_refused),
    ACROSS_ONE_AND_TWO(a_full_subscriber_is_told_exactly_what_it_missed),
    ACROSS_ONE_AND_TWO(writes_that_did_not_fit_are_counted_exactly),
    ACROSS(a_value_too_large_for_a_forwarders_next_link_is_counted_lost, 0),
    ACROSS(a_burst_of_small_values_shares_frames_in_both_directions, 0),
    ACROSS(a_burst_of_small_values_shares_frames_in_both_directions, 2),
    ACROSS(each_write_of_a_run_is_accepted_or_refused_by_itself, 0),
    ACROSS(runs_that_a_forwarder_refuses_are_counted_exactly, 1),
    ACROSS(no_run_takes_a_route_with_a_narrow_link_in_the_middle, 1),
    ACROSS(a_hub_pauses_a_waiting_writer_for_a_slow_remote_subscriber, 0),
    ACROSS(many_subscriptions_lose_nothing_behind_a_link_that_stalls, 1),
    ACROSS_ONE_AND_TWO(a_forwarder_sends_a_large_value_from_the_block_that_it_came_in))
