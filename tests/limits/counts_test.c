/* The default limits on numbers and times: just under, just over and far over, with little memory
 * to spare. */
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "confine.h"

enum { PEERS = 4096, PER_PEER = 65536, FLOOD = 2 * PER_PEER };

static tracer_node_t* server;
static tracer_node_t* client;
static const char* url;
static tracer_vertex_t* bystander;

static void open_nodes(void) {
  server = open_node(LOGGED());
  url = serve_by(server, "tcp");
  bystander = open_bystander(server, url);
  client = open_node(LOGGED());
  dial(client, "/far", url);
  cap_memory(256 * MIB);
}

static const char* numbered(const char* format, long number) {
  static char path[32];
  (void)snprintf(path, sizeof path, format, number);
  return path;
}

typedef struct {
  counter_t granted;
  counter_t refused;
  counter_t other;
} outcomes_t;

static void count_outcome(void* ctx, tracer_status_t status) {
  outcomes_t* outcomes = ctx;
  outcomes->granted += status == TRACER_OK;
  outcomes->refused += status == TRACER_BACKPRESSURE;
  outcomes->other += status != TRACER_OK && status != TRACER_BACKPRESSURE;
}

static void count_reply(void* ctx, tracer_status_t status, const tracer_value_t* value) {
  (void)value;
  count_outcome(ctx, status);
}

static void ignore(void* ctx, const tracer_sample_t* sample) { (void)ctx, (void)sample; }

/* More than the rig can own. Subscribing does not wait for each answer. */
static tracer_sub_t* subs[FLOOD];
static long sub_count;

static void subscribe_to(const char* path, outcomes_t* outcomes) {
  tracer_cancel_t hurry = {0};
  tracer_cancel(&hurry);
  tracer_cancel_use(&hurry);
  const tracer_status_t status = tracer_subscribe(
      client, path, SUB_OPTIONS(.on_state = count_outcome), ignore, outcomes, &subs[sub_count]);
  tracer_cancel_use(NULL);
  OK(status);
  ++sub_count;
}

static void unsubscribe_all(void) {
  while (sub_count != 0) tracer_unsubscribe(subs[--sub_count]);
}

RULE(a_listener_has_4096_peers) {
  lift_limits();
  struct rlimit limit;
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur < (rlim_t)3 * PEERS) skip();
  open_nodes();
  outcomes_t* outcomes = NEW(outcomes_t);
  subscribe_to("/far/alive", outcomes);
  for (long peers = 3; peers <= PEERS; ++peers) {
    OK(tracer_connect(client, numbered("/c%ld", peers), url));
    subscribe_to(numbered("/c%ld/alive", peers), outcomes);
  }
  EVENTUALLY(outcomes->granted == PEERS - 1);
  assert_false(was_logged("limit"));

  await_close(connect_to(url));
  assert_true(was_logged("refused a client: it has its limit of 4096 peers"));
  static int flood[PEERS / 2];
  for (size_t at = 0; at < COUNT(flood); ++at) flood[at] = connect_to(url);
  for (size_t at = 0; at < COUNT(flood); ++at) await_close(flood[at]);
  ASSERT_SERVED(bystander);
  assert_false(was_logged("lost "));
  unsubscribe_all();

  OK(tracer_unmount(client, "/far"));
  EVENTUALLY(was_logged(" left: "));
  open_bystander(server, url);
}

RULE(a_peer_has_65536_subscriptions) {
  open_nodes();
  outcomes_t* under = NEW(outcomes_t);
  outcomes_t* over = NEW(outcomes_t);
  while (sub_count < PER_PEER) subscribe_to(numbered("/far/x/%ld", sub_count), under);
  EVENTUALLY(under->granted == PER_PEER);
  subscribe_to("/far/one-more", over);
  EVENTUALLY(over->refused == 1);
  while (sub_count < FLOOD) subscribe_to(numbered("/far/x/%ld", sub_count), over);
  EVENTUALLY(over->refused == FLOOD - PER_PEER);
  assert_int_equal(over->granted + over->other + under->refused + under->other, 0);
  ASSERT_SERVED(bystander);
  unsubscribe_all();

  outcomes_t* after = NEW(outcomes_t);
  subscribe_to("/far/x", after);
  EVENTUALLY(after->granted == 1);
  unsubscribe_all();
}

RULE(a_peer_has_65536_open_requests) {
  open_nodes();
  tracer_vertex_t* x = open_vertex(server, "/x", 0);
  tracer_vertex_t* remote = open_vertex(client, "/far/x", 0);
  outcomes_t* under = NEW(outcomes_t);
  outcomes_t* over = NEW(outcomes_t);
  for (long at = 0; at < PER_PEER; ++at) {
    OK(tracer_await_async(remote, TRACER_FOREVER, count_reply, under));
  }
  const tracer_value_t* value = NULL;
  REFUSED(TRACER_BACKPRESSURE, "/far/x", tracer_await(remote, PATIENCE, &value));
  for (long at = PER_PEER; at < FLOOD; ++at) {
    const tracer_status_t status = tracer_await_async(remote, TRACER_FOREVER, count_reply, over);
    if (status < 0) count_outcome(over, status);
  }
  EVENTUALLY(over->refused == FLOOD - PER_PEER);
  ASSERT_SERVED(bystander);
  OK(put(x, 1));
  EVENTUALLY(under->granted == PER_PEER);
  assert_int_equal(stored(remote), 1);
}

static void create(long first, long last) {
  for (long number = first; number <= last; ++number) {
    tracer_vertex_t* vertex = NULL;
    OK(tracer_vertex_open(client, numbered("/far/box/%ld", number), NULL, &vertex));
    const tracer_status_t status = put(vertex, number);
    tracer_vertex_close(vertex);
    OK(status);
  }
}

RULE(a_peer_creates_65536_vertices) {
  open_nodes();
  open_vertex(server, "/box", 0);
  tally_t* tally = NEW(tally_t);
  subscribe(server, "/box", NULL, count_sample, tally);
  create(1, PER_PEER);
  OK(tracer_flush(client, PATIENCE));
  create(PER_PEER + 1, PER_PEER + 1);
  REFUSED(TRACER_BACKPRESSURE, "/far/box/65537 refused a write", tracer_flush(client, PATIENCE));
  create(PER_PEER + 1, FLOOD);
  REFUSED(TRACER_BACKPRESSURE, "(65536 failed in all)", tracer_flush(client, PATIENCE));
  ASSERT_COMPLETE(tally, PER_PEER);
  ASSERT_SERVED(bystander);
}

static atomic_int_least64_t replied_at;

static void note_reply(void* status, tracer_status_t outcome, const tracer_value_t* value) {
  (void)value;
  *(atomic_int*)status = outcome;
  replied_at = now();
}

RULE(a_handshake_and_a_request_have_5_seconds) {
  open_nodes();
  tracer_node_t* deaf = open_node(NODE_OPTIONS(.flags = TRACER_NODE_DRIVEN));
  dial(client, "/deaf", serve_by(deaf, "tcp"));
  const char* web = serve_by(server, "ws");
  atomic_int* status = NEW(atomic_int);

  const int64_t began = now();
  OK(tracer_read_async(open_vertex(client, "/deaf/x", 0), TRACER_FOREVER, note_reply, status));
  int silent[256];
  for (size_t at = 0; at < COUNT(silent); ++at) silent[at] = connect_to(web);
  ASSERT_SERVED(open_bystander(server, web));
  await_close(silent[0]);
  const int64_t closed_at = now();
  for (size_t at = 1; at < COUNT(silent); ++at) await_close(silent[at]);
  EVENTUALLY(replied_at != 0);

  print_message("they took %.2f s and %.2f s\n", (double)(closed_at - began) / SECOND,
                (double)(replied_at - began) / SECOND);
  EXPECT(TRACER_TIMEOUT, *status);
  assert_true(closed_at - began >= 5 * SECOND && replied_at - began >= 5 * SECOND);
}

RUN(CONFINED(a_listener_has_4096_peers), CONFINED(a_peer_has_65536_subscriptions),
    CONFINED(a_peer_has_65536_open_requests), CONFINED(a_peer_creates_65536_vertices),
    CONFINED(a_handshake_and_a_request_have_5_seconds))
