/* The domain as the network sees it. The far node is a member, with two others. */
#include "line.h"

static tracer_node_t* members[3];

static void lay_domain(uint32_t flags) {
  LAY(.far = NODE_OPTIONS(.name = "gate", .flags = flags));
  OK(tracer_join(members[0] = line.far, NULL));
  members[1] = open_member("one");
  members[2] = open_member("two");
}

static void flush_members(void) {
  /* The gateway last, as the others' values pass through it. */
  for (size_t at = COUNT(members); at-- > 0;) OK(tracer_flush(members[at], PATIENCE));
}

RULE(each_value_of_every_member_arrives_once) {
  lay_domain(TRACER_NODE_GATEWAY);
  OK(put(open_vertex(members[1], "/s/old", 0), 1));
  tracer_sub_t* sub = HEAR(line.near, over("/s"), NULL, NEW(tally_t), .flags = TRACER_SUB_CURRENT);
  assert_string_equal(take_one(sub).path, over("/s/old"));
  tracer_node_t* publishers[] = {members[0], members[1], members[2], open_member("late")};
  for (size_t at = 0; at < COUNT(publishers); ++at) {
    const char* path = text("/s/%zu", at);
    tracer_vertex_t* vertex = open_vertex(publishers[at], path, 0);
    OK(tracer_wait_subscribers(vertex, 1, PATIENCE));
    OK(put(vertex, 2));
    const taken_t taken = take_one(sub);
    assert_string_equal(taken.path, over(path));
    assert_int_equal(taken.lost | taken.flags, 0);
  }
  OK(tracer_flush(publishers[3], PATIENCE));
  flush_members();
  EXPECT(TRACER_TIMEOUT, try_take(sub, 0));
  tracer_unsubscribe(disown(sub));
  tracer_vertex_t* vertex = open_vertex(members[1], "/s", 0);
  EVENTUALLY(tracer_wait_subscribers(vertex, 1, 0) == TRACER_TIMEOUT);
}

RULE(a_waiting_member_loses_nothing_to_a_slow_peer) {
  lay_domain(TRACER_NODE_GATEWAY);
  tally_t* tally = NEW(tally_t);
  tracer_sub_t* sub = HEAR(line.near, over("/x"), NULL, tally, .backlog = 64 * KIB);
  tracer_vertex_t* vertex = open_vertex(members[1], "/x", PATIENCE);
  OK(tracer_wait_subscribers(vertex, 1, PATIENCE));
  thread_t* blocked = start_blocked(put_run, run_of(vertex, 1, 1500, 64 * KIB));
  OK(take_through(sub, tally, 1500));
  OK(finish(blocked));
  ASSERT_COMPLETE(tally, 1500);
}

RULE(a_members_value_is_read_by_its_plain_path_and_by_its_mount) {
  lay_domain(TRACER_NODE_GATEWAY);
  OK(put(open_vertex(members[2], "/x", 0), 2));
  tracer_vertex_t* remote = open_vertex(line.near, over("/x"), 0);
  EVENTUALLY(stored(remote) == 2);
  tracer_vertex_t* mounted = open_vertex(line.near, over("/net/local/two/x"), 0);
  assert_int_equal(stored(mounted), 2);
  OK(write_number(mounted, 3));
  assert_int_equal(stored(open_vertex(members[2], "/x", 0)), 3);
  assert_int_equal(stored(open_vertex(line.near, over("/net/local/one/x"), 0)), TRACER_NOT_FOUND);
  assert_int_equal(stored(open_vertex(line.near, over("/net/local/six/x"), 0)),
                   TRACER_INVALID_PATH);
  tracer_vertex_t* missing = open_vertex(line.near, over("/none"), 0);
  EVENTUALLY(stored(missing) == TRACER_NOT_FOUND);
}

RULE(a_peers_write_is_heard_once_by_each_member) {
  lay_domain(TRACER_NODE_GATEWAY);
  tally_t* tallies = scratch(COUNT(members) * sizeof *tallies);
  for (size_t at = 1; at < COUNT(members); ++at)
    subscribe(members[at], "/cmd", NULL, count_sample, &tallies[at]);
  tracer_vertex_t* remote = open_vertex(line.near, over("/cmd/go"), PATIENCE);
  OK(tracer_wait_subscribers(remote, 2, PATIENCE));
  HEAR(line.near, over("/cmd"), count_sample, &tallies[0]);
  OK(put_run(run_of(remote, 1, 1000, SMALL)));
  OK(tracer_flush(line.near, PATIENCE));
  flush_members();
  for (size_t at = 0; at < COUNT(members); ++at) ASSERT_COMPLETE(&tallies[at], 1000);
  EXPECT(TRACER_NOT_FOUND, write_number(open_vertex(line.near, over("/unwanted"), 0), 1));
}

RULE(without_the_flag_the_domain_is_out_of_reach) {
  lay_domain(0);
  tracer_sub_t* peers = HEAR(line.near, "/far", NULL, NEW(tally_t));
  tracer_sub_t* ones = subscribe(members[1], "/cmd", NULL, NULL, NULL);
  OK(tracer_wait_subscribers(open_vertex(line.far, "/cmd/own", 0), 1, PATIENCE));
  tracer_vertex_t* secret = open_vertex(members[1], "/x", 0);
  OK(put(secret, 1));

  assert_int_equal(stored(open_vertex(line.near, over("/x"), 0)), TRACER_NOT_FOUND);
  const char* paths[] = {"/net/local", "/net/local/one", "/net/local/one/x", "/net/local/six/x",
                         "/cmd/new"};
  for (size_t at = 0; at < COUNT(paths); ++at) {
    tracer_vertex_t* remote = open_vertex(line.near, over(paths[at]), 0);
    assert_int_equal(stored(remote), TRACER_NOT_FOUND);
    EXPECT(TRACER_NOT_FOUND, write_number(remote, 2));
  }
  OK(write_number(open_vertex(line.near, over("/cmd/own"), 0), 3));
  flush_members();
  assert_int_equal(take_one(peers).number, 3);
  EXPECT(TRACER_TIMEOUT, try_take(peers, 0));
  EXPECT(TRACER_TIMEOUT, try_take(ones, 0));
  assert_int_equal(stored(secret), 1);
}

RULE(a_subscription_to_the_domain_hears_no_members_link) {
  LAY();
  OK(tracer_join(line.near, NULL));
  tracer_node_t* member = open_member(NULL);
  tally_t* tally = NEW(tally_t);
  tracer_sub_t* below = HEAR(member, "/far/x", NULL, tally, .flags = TRACER_SUB_CURRENT);
  tracer_sub_t* at = HEAR(member, "/far", NULL, tally, .flags = TRACER_SUB_CURRENT);
  subscribe(member, "/last", NULL, NULL, NULL);
  OK(tracer_wait_subscribers(open_vertex(line.near, "/last", 0), 1, PATIENCE));
  assert_int_equal(stored(open_vertex(line.near, "/far/x", 0)), TRACER_NOT_FOUND);
  EXPECT(TRACER_TIMEOUT, tracer_wait_subscribers(open_vertex(line.far, "/x", 0), 1, 0));
  OK(tracer_unmount(line.near, "/far"));
  OK(tracer_flush(line.near, PATIENCE));
  EXPECT(TRACER_TIMEOUT, try_take(below, 0));
  EXPECT(TRACER_TIMEOUT, try_take(at, 0));
  assert_int_equal(tally->downs + tally->refusal, 0);
}

RULE(a_read_of_the_domain_goes_through_no_members_link) {
  LAY();
  OK(tracer_join(line.near, NULL));
  OK(put(open_vertex(line.far, "/x", 0), 7));
  assert_int_equal(stored(open_vertex(line.near, "/far/x", 0)), 7);
  tracer_node_t* member = open_member(NULL);
  assert_int_equal(stored(open_vertex(member, "/far/x", 0)), TRACER_NOT_FOUND);
  assert_int_equal(stored(open_vertex(member, "/far", 0)), TRACER_NOT_FOUND);
}

#define NEAR_AND_FAR(test) ACROSS(test, 0), ACROSS(test, 1)

RUN(NEAR_AND_FAR(each_value_of_every_member_arrives_once),
    ACROSS(a_waiting_member_loses_nothing_to_a_slow_peer, 0),
    NEAR_AND_FAR(a_members_value_is_read_by_its_plain_path_and_by_its_mount),
    NEAR_AND_FAR(a_peers_write_is_heard_once_by_each_member),
    ACROSS(without_the_flag_the_domain_is_out_of_reach, 0),
    ACROSS(a_read_of_the_domain_goes_through_no_members_link, 0),
    ACROSS(a_subscription_to_the_domain_hears_no_members_link, 0))
