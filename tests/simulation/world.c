#include "world.h"

#include <string.h>

/* Longer than a lease, and than any deadline. */
#define QUIET (11 * SECOND)

#define FOR_EACH_NODE \
  for (node_t* node = network.nodes; node < network.nodes + network.node_count; ++node)

void create_world(uint64_t seed, bool traces) {
  start_run(seed, traces);
  memset(&network, 0, sizeof network);
  reset_ledger();
  reset_publishers();
  reset_subscribers();
  reset_requests();
}

static void start_node(node_t* node) {
  boot(node);
  watch(node);
}

static void kill_node(node_t* node, int64_t unnoticed_for) {
  unplug(node, unnoticed_for);
  kill_publishers(node);
  kill_subscribers(node);
  unwatch(node);
  halt(node);
}

void start_world(void) {
  lay_routes();
  FOR_EACH_NODE start_node(node);
}

void restart(node_t* node, int64_t unnoticed_for) {
  kill_node(node, unnoticed_for);
  start_node(node);
}

void pass(int64_t duration) {
  enum { MOST_STEPS = 1000000 };
  const int64_t end = run.now + duration;
  bool was_busy = true;
  for (int steps = 0; !has_failed() && (was_busy || run.now < end); ++steps) {
    PROMISE(steps < MOST_STEPS, "the nodes never rest");
    const int64_t resumes_at = run_publishers();
    was_busy = run_subscribers() || step_network(earlier(end, resumes_at));
  }
}

static void settle(int64_t quiet) {
  const int64_t start = ledger.progress_at = run.now;
  while (!has_failed() && run.now < ledger.progress_at + quiet) {
    PROMISE(run.now < start + 3600 * SECOND, "values never stop moving");
    pass(ledger.progress_at + quiet - run.now);
  }
}

/* A burst of one is published at once, or waits for room. */
static void write_to_every_vertex(void) {
  FOR_EACH_NODE {
    for (int vertex = 0; vertex < VERTICES; ++vertex)
      publish((burst_t){route_between(node, node), vertex, 1, 8, 8, true, 0});
  }
  settle(SECOND);
}

static void check_the_end(void) {
  heal();
  pass(QUIET); /* for links that are dead to be found so */
  settle(3 * SECOND);
  check_subscribers_caught_up(false); /* while the lazy ones are still full */
  rouse_subscribers(false);
  settle(QUIET);
  check_nobody_is_blocked();
  rouse_subscribers(true);
  settle(SECOND);
  check_subscribers_caught_up(false);

  TRACE("the last values");
  write_down_every_lane();
  settle(SECOND);
  write_to_every_vertex();
  FOR_EACH_NODE flush(node);
  settle(SECOND);
  check_nobody_is_blocked();
  check_subscribers_caught_up(true);
  check_failed_writes_were_reported();
  check_requests_were_answered();

  FOR_EACH_NODE kill_subscribers(node);
  pass(QUIET);
  FOR_EACH_NODE {
    const char* leftover = core_leftover(node->core);
    PROMISE(!leftover, "node %d still keeps %s", node->id, leftover);
    /* An await with no deadline has one that is centuries away. */
    PROMISE(node->calls.service_at > NEVER / 4, "node %d is idle, but has a timer", node->id);
  }
}

void finish_world(void) {
  check_the_end();
  FOR_EACH_NODE kill_node(node, 0);
  check_requests_have_ended();
}
