/* Makes a run up from its seed. Each run leaves some kinds of fault out, so that the promises which
 * those would excuse are tested too. */
#include "world.h"

enum { MOST_VALUES = 4000, MOST_BYTES = 12 << 20 };

typedef enum { LOSS, CUT, STALL, STOP, RESTART, STARVATION, FAULTS } fault_t;

typedef struct {
  bool has_fault[FAULTS];
  int waits_one_in;
  size_t largest_value;
  int values_left;
  int64_t bytes_left;
} plan_t;

static const char* const paths[] = {"/t", "/t", "/t/a", "/t/b", "/t/b/c", "/u"};

static node_t* any_node(void) { return &network.nodes[below(network.node_count)]; }
static link_t* any_link(void) { return &network.links[below(network.link_count)]; }
static const char* any_path(void) { return paths[below(COUNT(paths))]; }

/* The first routes are the nodes' own. */
static const route_t* any_remote_route(void) {
  return &network.routes[between(network.node_count, network.route_count - 1)];
}

static int64_t any_duration(void) {
  return between(1, ONE_OF(5 * MS, 100 * MS, SECOND, 3 * SECOND, 12 * SECOND));
}

static void add_any_link(node_t* dialler, node_t* other, int lossy_one_in) {
  const medium_t medium = !one_in(lossy_one_in) ? STREAM : one_in(3) ? SHUFFLED : DATAGRAMS;
  link_t* link = add_link(dialler, other, medium);
  link->is_line = one_in(2);
  if (one_in(6)) link->max_frame = (size_t)ONE_OF(1500, 8192);
  if (one_in(2)) link->congested_at = (size_t)ONE_OF(2000, 30000);
  if (one_in(4)) link->window = (size_t)ONE_OF(16 << 10, 64 << 10);
  link->latency = ONE_OF(MS / 20, MS, 20 * MS);
  TRACE("link %d: node %d %s node %d, medium %d, frames of %zu", link->id, dialler->id,
        link->is_line ? "has a line to" : "dials", other->id, medium, link->max_frame);
}

/* A chain, perhaps with other links across it. */
static void lay_out(void) {
  const int lossy_one_in = (int)ONE_OF(0, 0, 3, 1);
  for (int64_t count = between(2, MAX_NODES); count > 0; --count) {
    node_t* node = add_node();
    node->backlog = (size_t)ONE_OF(0, 600, 4 << 10, 64 << 10, 1 << 20);
    node->node_backlog = (size_t)ONE_OF(0, 0, 0, 32 << 10);
    if (node->id != 0) add_any_link(node - 1, node, lossy_one_in);
  }
  while (network.link_count < MAX_LINKS && one_in(3)) {
    node_t* dialler = any_node();
    node_t* other = any_node();
    if (dialler != other) add_any_link(dialler, other, lossy_one_in);
  }
}

static void start_burst(plan_t* plan) {
  const node_t* producer = any_remote_route()->to;
  burst_t burst = {.route = one_in(2) ? any_remote_route() : route_between(producer, producer)};
  burst.vertex = one_in(2) ? NONE : below(VERTICES);
  burst.most_size = one_in(3) ? plan->largest_value : 100;
  burst.least_size = one_in(2) ? burst.most_size : 4;
  burst.count = (int)between(1, ONE_OF(1, 5, 30, 300));
  burst.count = (int)earlier(
      burst.count, earlier(plan->values_left, plan->bytes_left / (int64_t)burst.most_size));
  burst.waits = one_in(plan->waits_one_in);
  burst.pause = ONE_OF(0, 0, MS / 10, 10 * MS);
  plan->values_left -= burst.count;
  plan->bytes_left -= burst.count * (int64_t)burst.most_size;
  publish(burst);
}

static void start_subscriber(void) {
  interest_t interest = {.route = any_remote_route()};
  if (one_in(6)) interest.route = route_between(interest.route->to, interest.route->to);
  interest.path = any_path();
  interest.flags = one_in(4) ? TRACER_SUB_CURRENT : 0;
  interest.flags |= one_in(4) ? TRACER_SUB_LATEST : 0;
  interest.backlog = (size_t)ONE_OF(0, 0, 600, 8 << 10);
  /* A local callback could run before the ledger has seen its value. */
  interest.pulls = interest.route->hops == 0 || one_in(2);
  interest.is_lazy = one_in(2);
  interest.leaves_after = one_in(8) ? (int)between(1, 50) : 0;
  subscribe(below(MAX_SUBSCRIBERS), interest);
}

static void start_request(void) {
  const route_t* route = any_remote_route();
  const operation_t operation = (operation_t)below(AWAIT + 1);
  const int vertex = below(VERTICES);
  const int64_t timeout = operation == AWAIT && one_in(2) ? NEVER : ONE_OF(MS, 50 * MS, 5 * SECOND);
  if (is_running(route->from)) ask(route, operation, vertex, timeout);
}

static void cause(fault_t fault) {
  node_t* node = any_node();
  link_t* link = any_link();
  end_t* end = &link->ends[below(2)];
  const int64_t duration = any_duration();
  const int64_t unnoticed_for = ONE_OF(0, 10 * MS, 10 * MS, 10 * SECOND);
  switch (fault) {
    case LOSS:
      end->drops_one_in = (int)ONE_OF(0, 1, 2, 5, 5, 10, 30);
      TRACE("link %d may lose 1 in %d from node %d", link->id, end->drops_one_in, end->node->id);
      break;
    case CUT:
      cut(link, unnoticed_for, duration);
      break;
    case STALL:
      stall(link, duration);
      break;
    case STOP:
      stop(node, duration);
      break;
    case RESTART:
      restart(node, unnoticed_for);
      break;
    default:
      starve(node, (int)ONE_OF(1, 3, 20, 200), duration);
  }
}

static void act(plan_t* plan) {
  const int choice = below(100);
  node_t* node = any_node();
  if (choice < 30) {
    start_burst(plan);
  } else if (choice < 42) {
    start_subscriber();
  } else if (choice < 45) {
    unsubscribe(below(MAX_SUBSCRIBERS));
  } else if (choice < 60) {
    const int count = (int)ONE_OF(1, 10, MAX_VALUES);
    take(below(MAX_SUBSCRIBERS), count);
  } else if (choice < 72) {
    start_request();
  } else if (choice < 78) {
    flush(node);
  } else if (choice < 80) {
    retire(node, any_path());
  } else {
    fault_t fault = (fault_t)below(FAULTS);
    if (!plan->has_fault[fault]) fault = (fault_t)below(FAULTS);
    if (plan->has_fault[fault]) cause(fault);
  }
}

void play_seed(uint64_t seed, bool traces) {
  create_world(seed, traces);
  plan_t plan = {.values_left = MOST_VALUES, .bytes_left = MOST_BYTES};
  for (int fault = 0; fault < FAULTS; ++fault)
    plan.has_fault[fault] = one_in(fault == LOSS ? 2 : 3);
  plan.waits_one_in = (int)ONE_OF(0, 1, 2);
  plan.largest_value =
      (size_t)ONE_OF(100, SMALL_VALUE, SMALL_VALUE, 6000, 6000, 70000, MAX_VALUE_BYTES);
  /* Past the writers' overdrafts, and what a forwarder queues. */
  if (plan.largest_value == MAX_VALUE_BYTES && one_in(8)) plan.bytes_left *= 8;
  lay_out();
  start_world();
  for (int count = 2 * network.link_count; count > 0 && plan.has_fault[LOSS]; --count) cause(LOSS);
  if (one_in(2)) pass(11 * SECOND);
  for (int count = below(4); count > 0; --count) start_subscriber();
  const int64_t pace = ONE_OF(MS, 30 * MS, 500 * MS);
  for (int64_t count = between(10, 120); count > 0 && !has_failed(); --count) {
    act(&plan);
    if (!one_in(3)) pass(between(0, pace));
  }
  finish_world();
}
