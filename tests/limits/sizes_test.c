/* The default limits on bytes: just under, just over and far over, with little memory to spare. */
#include <sys/socket.h>
#include <unistd.h>

#include "confine.h"

#define FRAME (16 * MIB)
#define BACKLOG (64 * MIB)
#define NODE_BACKLOG (512 * MIB)
/* With its header, it takes a block of 1 MiB. */
#define SLAB (MIB - KIB)
/* More than a frame has besides its payload. */
#define OVERHEAD 128

/* The number is at both ends, and the pages between are never touched. */
static tracer_status_t put_hollow(tracer_vertex_t* vertex, long number, size_t size) {
  tracer_loan_t* loan = NULL;
  tracer_mut_span_t span;
  const tracer_status_t status = tracer_loan(vertex, size, &loan, &span);
  if (status < 0) return status;
  memcpy(span.data, &number, sizeof number);
  memcpy((char*)span.data + size - sizeof number, &number, sizeof number);
  return tracer_loan_publish(&loan, size);
}

/* Returns how many were lost before it. */
static uint64_t take_hollow(tracer_sub_t* sub, long number, size_t size) {
  tracer_sample_t sample;
  size_t taken = 0;
  OK(tracer_take(sub, &sample, 1, &taken, PATIENCE));
  const uint64_t lost = sample.lost;
  assert_int_equal(sample.len, size);
  assert_int_equal(number_in(sample.data), number);
  assert_memory_equal((const char*)sample.data + size - sizeof number, &number, sizeof number);
  tracer_samples_release(&sample, 1);
  return lost;
}

/* The largest frame that either end sends is one that the other accepts. */
static void try_frames_by(const char* scheme) {
  tracer_node_t* server = open_node(LOGGED());
  tracer_node_t* client = open_node(LOGGED());
  dial(client, "/far", serve_by(server, scheme));
  tracer_sub_t* writes = subscribe(server, "/up", NULL, NULL, NULL);
  tracer_sub_t* deliveries = subscribe(client, "/far/down", NULL, NULL, NULL);
  tracer_vertex_t* up = open_vertex(client, "/far/up", 0);
  tracer_vertex_t* down = open_vertex(server, "/down", 0);
  OK(tracer_wait_subscribers(down, 1, PATIENCE));
  cap_memory(12 * FRAME);

  REFUSED(TRACER_TOO_LARGE, "16777216", put_hollow(up, 1, 4 * FRAME));
  REFUSED(TRACER_TOO_LARGE, "16777216", put_hollow(up, 1, FRAME));
  size_t size = FRAME;
  while (put_hollow(up, 1, size) == TRACER_TOO_LARGE) assert_true(--size > FRAME - OVERHEAD);
  assert_int_equal(take_hollow(writes, 1, size), 0);
  OK(tracer_flush(client, PATIENCE));

  EXPECT(TRACER_LAGGED, put_hollow(down, 2, 4 * FRAME));
  size = FRAME;
  while (put_hollow(down, 2, size) == TRACER_LAGGED) assert_true(--size > FRAME - OVERHEAD);
  assert_int_equal(take_hollow(deliveries, 2, size), 1 + FRAME - size);
  assert_false(was_logged("lost "));
  lift_limits();
  OK(tracer_node_close(disown(client)));
  OK(tracer_node_close(disown(server)));
}

RULE(a_frame_has_16_mib) {
  const char* const schemes[] = {"tcp", "unix", "tls", "ws"};
  for (size_t at = 0; at < COUNT(schemes); ++at) try_frames_by(schemes[at]);
}

static int begin_frame(const char* url, uint32_t length) {
  const uint32_t start[128] = {length};
  const int client = connect_to(url);
  assert_int_equal(send(client, start, sizeof start, MSG_NOSIGNAL), sizeof start);
  return client;
}

RULE(a_frame_over_the_limit_or_the_memory_costs_only_its_connection) {
  tracer_node_t* server = open_node(LOGGED());
  const char* url = serve_by(server, "tcp");
  tracer_vertex_t* bystander = open_bystander(server, url);
  cap_memory(4 * FRAME);
  await_close(begin_frame(url, FRAME + 1));
  await_close(begin_frame(url, UINT32_MAX));
  EVENTUALLY(was_logged("p1 left: it sent a frame over the size limit") &&
             was_logged("p2 left: it sent a frame over the size limit"));

  int clients[32];
  for (size_t at = 0; at < COUNT(clients); ++at) clients[at] = begin_frame(url, FRAME);
  EVENTUALLY(was_logged("out of memory"));
  ASSERT_SERVED(bystander);
  for (size_t at = 0; at < COUNT(clients); ++at) close(clients[at]);
}

RULE(a_value_has_1_gib) {
  wire();
  tracer_sub_t* sub = pull("/x", 0, 0);
  tracer_vertex_t* x = publisher("/x", 0);
  cap_memory(64 * MIB);
  const size_t too_large[] = {GIB + 1, 3 * GIB, SIZE_MAX};
  for (size_t at = 0; at < COUNT(too_large); ++at) {
    REFUSED(TRACER_TOO_LARGE, "1073741824", put_hollow(x, 1, too_large[at]));
  }
  REFUSED(TRACER_BACKPRESSURE, "out of memory", put_hollow(x, 1, GIB));
  OK(put_hollow(x, 2, SLAB));
  assert_int_equal(take_hollow(sub, 2, SLAB), 0);

  /* Each of the two members maps it. */
  cap_memory((2 * GIB) + (64 * MIB));
  OK(put_hollow(x, 3, GIB));
  assert_int_equal(take_hollow(sub, 3, GIB), 0);
}

RULE(a_backlog_has_64_mib) {
  enum { SLABS = BACKLOG / MIB, FLOOD = 32 * SLABS };
  wire();
  tracer_sub_t* sub = pull("/x", 0, 0);
  tally_t* bystander = NEW(tally_t);
  subscribe(rig.source, "/x", NULL, count_sample, bystander);
  tracer_vertex_t* x = publisher("/x", 0);
  /* Across a link there is one at each end, and what is on its way or lent. A pool grows by half,
   * and both members map it. */
  const long most = rig.route == IN_PROCESS ? SLABS : 4 * SLABS;
  cap_memory(rig.route == IN_PROCESS ? BACKLOG * 3 / 2 : 10 * BACKLOG);

  long accepted = 0;
  while (accepted < FLOOD && put_hollow(x, accepted + 1, SLAB) == TRACER_OK) ++accepted;
  assert_in_range(accepted, SLABS - 1, most);
  for (long number = accepted + 2; number <= FLOOD; ++number) {
    assert_true(put_hollow(x, number, SLAB) >= 0);
  }
  ASSERT_COMPLETE(bystander, FLOOD);
  tally_t* tally = NEW(tally_t);
  OK(take_through(sub, tally, FLOOD));
  ASSERT_LOSS_IS_EXACT(tally, FLOOD);
  print_message("it had room for %ld, and got %ld\n", accepted, (long)tally->received);
  assert_in_range(tally->received, accepted + 1, most + 1);
}

RULE(a_backlog_has_two_values_however_large) {
  wire();
  tracer_sub_t* sub = pull("/x", 0, 0);
  tracer_vertex_t* x = publisher("/x", 0);
  cap_memory(12 * BACKLOG);
  OK(put_hollow(x, 1, 2 * BACKLOG));
  OK(put_hollow(x, 2, 2 * BACKLOG));
  for (long number = 3; number <= 100; ++number) {
    EXPECT(TRACER_LAGGED, put_hollow(x, number, 2 * BACKLOG));
  }
  assert_int_equal(take_hollow(sub, 1, 2 * BACKLOG) + take_hollow(sub, 2, 2 * BACKLOG), 0);
  assert_int_equal(take_hollow(sub, 100, 2 * BACKLOG), 97);
}

RULE(a_nodes_backlogs_have_512_mib_and_the_fullest_is_refused_first) {
  enum { HOARDERS = 16, SLABS = NODE_BACKLOG / MIB, ROUNDS = 8 * SLABS / HOARDERS };
  wire();
  tracer_vertex_t* vertices[HOARDERS];
  tracer_sub_t* subs[HOARDERS];
  for (int at = 0; at < HOARDERS; ++at) {
    subs[at] = pull(text("/x%d", at), 0, 0);
    vertices[at] = publisher(text("/x%d", at), 0);
  }
  tracer_sub_t* prompt_sub = pull("/prompt", 0, 0);
  tracer_vertex_t* prompt = publisher("/prompt", 0);
  cap_memory(NODE_BACKLOG + BACKLOG);

  long accepted = 0;
  for (long round = 1; round <= ROUNDS; ++round) {
    for (int at = 0; at < HOARDERS; ++at) {
      const tracer_status_t status = put_hollow(vertices[at], round, SLAB);
      assert_true(status >= 0);
      accepted += status == TRACER_OK;
    }
    OK(put_hollow(prompt, round, SLAB));
    assert_int_equal(take_hollow(prompt_sub, round, SLAB), 0);
  }
  assert_in_range(accepted, SLABS - (2 * HOARDERS), SLABS);
  for (int at = 0; at < HOARDERS; ++at) {
    tally_t* tally = NEW(tally_t);
    OK(take_through(subs[at], tally, ROUNDS));
    ASSERT_LOSS_IS_EXACT(tally, ROUNDS);
  }
}

RUN(CONFINED(a_frame_has_16_mib),
    CONFINED(a_frame_over_the_limit_or_the_memory_costs_only_its_connection),
    CONFINED_ON(a_value_has_1_gib, DOMAIN), CONFINED_ON(a_backlog_has_64_mib, IN_PROCESS),
    CONFINED_ON(a_backlog_has_64_mib, DOMAIN), CONFINED_ON(a_backlog_has_64_mib, TCP),
    CONFINED_ON(a_backlog_has_two_values_however_large, IN_PROCESS),
    CONFINED_ON(a_nodes_backlogs_have_512_mib_and_the_fullest_is_refused_first, IN_PROCESS))
