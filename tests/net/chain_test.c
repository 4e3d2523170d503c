/* Five nodes, each in a network namespace of its own, joined by four kinds of link. The first
 * subscribes and the last publishes; each dials the next. */
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "line.h"

enum { CONSUMER = 0, PRODUCER = 4, NODES, SKIPPED = 77 };
#define TO_PRODUCER "/far/far/far/far"
#define SHELL(...) assert_int_equal(system(text(__VA_ARGS__)), 0) /* NOLINT(cert-env33-c) */

static int namespaces[NODES];
static process_t* processes[NODES];

/* Threads and processes started from now on belong to that node's network. */
static void enter(int node) { assert_int_equal(setns(namespaces[node], CLONE_NEWNET), 0); }

static void make_network(void) {
  for (int node = 0; node < NODES; ++node) {
    assert_int_equal(unshare(CLONE_NEWNET), 0);
    if (namespaces[node] != 0) close(namespaces[node]);
    namespaces[node] = open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC);
    if (node == CONSUMER) continue;
    SHELL(
        "ip link add name back type veth peer name on netns /proc/%d/fd/%d && "
        "ip address add 10.0.%d.2/24 dev back && ip link set dev back up",
        getpid(), namespaces[node - 1], node);
    enter(node - 1);
    SHELL("ip address add 10.0.%d.1/24 dev on && ip link set dev on up", node);
  }
  SHELL(
      "cd %s && openssl req -x509 -newkey ed25519 -nodes -subj /CN=node -keyout key -out cert "
      "-addext subjectAltName=DNS:node 2>/dev/null",
      rig.directory);
}

static const char* url_of(int node, bool to_listen) {
  static const char* const schemes[NODES] = {NULL, "tcp", "ws", "tls", "wss"};
  const char* url = text("%s://10.0.%d.2:7470", schemes[node], node);
  const char* files = rig.directory;
  if (node < 3) return to_listen ? text("%s?allow=read", url) : url;
  return to_listen ? text("%s?allow=read&cert=%s/cert&key=%s/key", url, files, files)
                   : text("%s?ca=%s/cert&name=node", url, files);
}

/* A forwarder listens first, so its client may subscribe before the next link is mounted. */
static void start_process(int node) {
  enter(node);
  process_t* process = processes[node] = spawn("node");
  if (node != CONSUMER) OK(ORDER(process, LISTEN, url_of(node, true)));
  if (node != PRODUCER) OK(ORDER(process, CONNECT, url_of(node + 1, false)));
}

static void start_forwarders(void) {
  for (int node = PRODUCER - 1; node > CONSUMER; --node) start_process(node);
}

static tracer_node_t* open_producer(void) {
  enter(PRODUCER);
  tracer_node_t* node = open_node(NULL);
  listen_at(node, "/in", url_of(PRODUCER, true));
  return node;
}

static tracer_node_t* open_consumer(void) {
  enter(CONSUMER);
  tracer_node_t* node = open_node(NULL);
  dial(node, "/far", url_of(CONSUMER + 1, false));
  return node;
}

static double seconds_since(int64_t start) { return (double)(now() - start) / 1e9; }

RULE(a_slow_subscriber_misses_nothing_and_another_subscription_keeps_flowing) {
  enum { PAUSES = 20, BESIDE = 500 };
  const long values = SANITIZED ? 100000 : 1000000;
  make_network();
  tracer_node_t* producer = open_producer();
  start_forwarders();
  tracer_node_t* consumer = open_consumer();
  tally_t* slow = NEW(tally_t);
  tally_t* other = NEW(tally_t);
  tracer_sub_t* sub = HEAR(consumer, TO_PRODUCER "/slow", NULL, slow, .backlog = MIB);
  HEAR(consumer, TO_PRODUCER "/other", count_sample, other);

  const int64_t began = now();
  tracer_vertex_t* beside = open_vertex(producer, "/other", PATIENCE);
  thread_t* publisher =
      start_blocked(put_run, run_of(open_vertex(producer, "/slow", PATIENCE), 1, values, SMALL));
  /* It takes nothing until the other subscription has had its next run. */
  for (long pause = 0; pause < PAUSES; ++pause) {
    OK(put_run(run_of(beside, (pause * BESIDE) + 1, (pause + 1) * BESIDE, SMALL)));
    assert_true(reach(&other->last, (pause + 1) * BESIDE));
    if (pause < PAUSES / 2) assert_false(has_ended(publisher));
    OK(take_through(sub, slow, (pause + 1) * values / PAUSES));
  }
  OK(finish(publisher));
  OK(tracer_flush(producer, PATIENCE));
  print_message("%ld values in %.2f s\n", values, seconds_since(began));
  ASSERT_COMPLETE(slow, values);
  ASSERT_COMPLETE(other, PAUSES * BESIDE);
  assert_int_equal(slow->downs + slow->resumed + other->downs + other->resumed, 0);
}

/* Publishes until the node shuts down, slowly enough not to take a core. */
static tracer_status_t publish_steadily(void* vertex) {
  tracer_status_t status = TRACER_OK;
  for (long number = 1; status >= 0; ++number, usleep(1000)) status = put(vertex, number);
  return status;
}

typedef struct {
  tally_t tally; /* first, so that this is the state callback's `ctx` too */
  counter_t untold;
} watch_t;

static void watch_sample(void* ctx, const tracer_sample_t* sample) {
  watch_t* watch = ctx;
  const bool follows = number_in(sample->data) == watch->tally.last + 1;
  watch->untold += !follows && (sample->flags & TRACER_SAMPLE_RESUMED) == 0;
  count_sample(&watch->tally, sample);
}

static void expect_flow(tally_t* tally) {
  assert_true(reach(&tally->received, tally->received + 100));
}

RULE(a_stream_heals_when_a_forwarder_restarts_or_a_link_is_cut_in_silence) {
  make_network();
  tracer_node_t* producer = open_producer();
  start_forwarders();
  watch_t* watch = NEW(watch_t);
  tally_t* tally = &watch->tally;
  HEAR(open_consumer(), TO_PRODUCER "/x", watch_sample, tally);
  start(publish_steadily, open_vertex(producer, "/x", TRACER_FOREVER));
  expect_flow(tally);

  for (int node = CONSUMER + 1; node < PRODUCER; ++node) {
    const int64_t began = now();
    slay(processes[node]);
    start_process(node);
    EVENTUALLY(tally->resumed == node);
    print_message("forwarder %d restarted: flowing after %.2f s\n", node, seconds_since(began));
    assert_true(tally->downs >= node);
    expect_flow(tally);
  }

  const long downs = tally->downs;
  enter(2);
  SHELL("ip link set dev on down");
  int64_t began = now();
  EVENTUALLY(tally->downs > downs);
  print_message("link cut: told after %.2f s\n", seconds_since(began));
  SHELL("ip link set dev on up");
  began = now();
  EVENTUALLY(tally->resumed == PRODUCER);
  print_message("link mended: flowing after %.2f s\n", seconds_since(began));
  expect_flow(tally);
  assert_int_equal(watch->untold, 0);
  assert_int_equal(tally->backwards, 0);
}

RULE(a_subscriber_is_told_of_the_producers_restart_and_hears_the_new_one) {
  make_network();
  start_process(PRODUCER);
  start_forwarders();
  tally_t* tally = NEW(tally_t);
  HEAR(open_consumer(), TO_PRODUCER "/x", count_sample, tally);
  OK(ORDER(processes[PRODUCER], PUBLISH, "/x", .subscribers = 1, .first = 1, .last = 100));
  assert_true(reach(&tally->last, 100));

  const int64_t began = now();
  slay(processes[PRODUCER]);
  start_process(PRODUCER);
  OK(ORDER(processes[PRODUCER], PUBLISH, "/x", .subscribers = 1, .first = 101, .last = 200));
  assert_true(reach(&tally->last, 200));
  print_message("producer restarted: flowing after %.2f s\n", seconds_since(began));
  ASSERT_COMPLETE(tally, 200);
  assert_int_equal(tally->resumed, 1);
  assert_int_equal(tally->downs, 1);
}

RULE(a_waiting_publisher_gets_over_its_consumers_restart) {
  make_network();
  tracer_node_t* producer = open_producer();
  start_forwarders();
  tracer_vertex_t* vertex = open_vertex(producer, "/x", PATIENCE);
  const int64_t began = now();
  for (size_t life = 1; life <= 2; ++life) {
    if (life == 2) slay(processes[CONSUMER]);
    start_process(CONSUMER);
    OK(ORDER(processes[CONSUMER], SUBSCRIBE, TO_PRODUCER "/x", .size = 64 * KIB));
    OK(tracer_wait_subscribers(vertex, life, PATIENCE));
  }
  /* More than the dead subscription's backlog, which holds the publisher until its lease ends. */
  thread_t* publisher = start(put_run, run_of(vertex, 1, 1000, KIB));
  OK(ORDER(processes[CONSUMER], TAKE, .last = 1000));
  OK(finish(publisher));
  print_message("consumer restarted: had everything after %.2f s\n", seconds_since(began));
  ASSERT_COMPLETE(&processes[CONSUMER]->tally, 1000);
  EXPECT(TRACER_LINK_DOWN, tracer_flush(producer, PATIENCE));
  EXPECT(TRACER_TIMEOUT, tracer_wait_subscribers(vertex, 2, 0));
}

int main(int argc, char** argv) {
  const struct CMUnitTest tests[] = {
      TEST(a_slow_subscriber_misses_nothing_and_another_subscription_keeps_flowing),
      TEST(a_stream_heals_when_a_forwarder_restarts_or_a_link_is_cut_in_silence),
      TEST(a_subscriber_is_told_of_the_producers_restart_and_hears_the_new_one),
      TEST(a_waiting_publisher_gets_over_its_consumers_restart),
  };
  rig_begin(argc, argv);
  if (getenv("TRACER_TEST_HAS_NAMESPACE")) return cmocka_run_group_tests(tests, NULL, NULL);

  /* NOLINTNEXTLINE(cert-env33-c) */
  if (system("unshare -rn ip link add name back type veth peer name on") != 0) {
    puts("Network namespaces are not available.");
    return SKIPPED;
  }
  setenv("TRACER_TEST_HAS_NAMESPACE", "1", 1);
  return execlp("unshare", "unshare", "-rn", argv[0], argv[1], NULL);
}
