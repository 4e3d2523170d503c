#include "publishers.h"

#include <string.h>

#include "subscribers.h"

enum { MAX_THREADS = 16 };

/* A blocked thread tries again only when the node wakes it, so a missing wake-up shows. */
typedef struct {
  int64_t resumes_at;
  uint64_t wake_ups;
} sleep_t;

typedef struct {
  burst_t burst;
  sleep_t sleep;
  int vertex;
  size_t size; /* of the value that it is blocked on; or 0 */
} thread_t;

typedef struct {
  bool is_flushing;
  sleep_t sleep;
  int values_at_start;
  int log_at_start;
  int first_value;   /* since the node started */
  int first_vouched; /* since a flush last failed */
  uint64_t failed_writes;
} flusher_t;

/* One node's writes to one path. */
typedef struct {
  bool has_started;
  int first;
  int next;
  int64_t uncounted; /* those that were skipped, less those that subscribers were told of */
  bool had_large;
} lane_t;

static struct {
  thread_t threads[MAX_THREADS];
  flusher_t flushers[MAX_NODES];
  lane_t lanes[MAX_ROUTES][VERTICES];
} all;

void reset_publishers(void) { memset(&all, 0, sizeof all); }

static lane_t* lane_of(const value_t* value) {
  return &all.lanes[value->route - network.routes][value->vertex];
}

static bool is_write_from(const value_t* value, const node_t* node) {
  return value->route->from == node && value->route->hops != 0 && !value->is_request;
}

void publish(burst_t burst) {
  for (thread_t* thread = all.threads; thread < all.threads + MAX_THREADS; ++thread) {
    if (thread->burst.count != 0) continue;
    *thread = (thread_t){.burst = burst};
    return;
  }
}

static bool is_awake(const sleep_t* sleep, const node_t* node) {
  return is_running(node) &&
         (sleep->resumes_at <= run.now || sleep->wake_ups < node->calls.wake_ups);
}

static void check_status(const value_t* value) {
  const route_t* route = value->route;
  const bool is_exhausted = route->from->troubled_at[NO_MEMORY] == run.now;
  bool may_fail = value->status == TRACER_BACKPRESSURE && is_exhausted;
  if (value->status == TRACER_TOO_LARGE) may_fail = !carries(route, value->size);
  if (value->status == TRACER_LAGGED)
    may_fail = !value->waits || is_exhausted || (route->hops == 0 && value->size > SMALL_VALUE);
  PROMISE(value->status == TRACER_OK || may_fail, "a publish to %s on node %d gave %s",
          over(route, vertex_paths[value->vertex]), route->from->id, name_of(value->status));
}

static void publish_next(thread_t* thread) {
  burst_t* burst = &thread->burst;
  const node_t* node = burst->route->from;
  if (thread->size == 0) {
    thread->vertex = burst->vertex == NONE ? below(VERTICES) : burst->vertex;
    thread->size = (size_t)between((int64_t)burst->least_size, (int64_t)burst->most_size);
  }
  tracer_span_t bytes;
  const int number = draft_value(burst->route, thread->vertex, thread->size, &bytes);
  value_t* value = &ledger.values[number];
  const char* path = over(burst->route, vertex_paths[thread->vertex]);
  value->waits = burst->waits;
  value->status = core_publish(node->core, path, bytes, burst->waits);
  if (value->status < 0) withdraw_value();
  if (value->status == TRACER_WOULD_BLOCK) {
    thread->sleep = (sleep_t){NEVER, node->calls.wake_ups};
    return;
  }
  TRACE("node %d published value %d of %zu bytes to %s%s: %s", node->id, number, value->size,
        over(burst->route, vertex_paths[thread->vertex]), burst->waits ? ", waiting" : "",
        name_of(value->status));
  check_status(value);
  lane_t* lane = lane_of(value);
  if (value->status >= 0 && !lane->has_started) *lane = (lane_t){true, number, number, 0, false};
  lane->had_large |= value->status >= 0 && !carries(value->route, value->size);
  ledger.progress_at = run.now;
  thread->size = 0;
  thread->sleep = (sleep_t){run.now + burst->pause, UINT64_MAX};
  --burst->count;
}

/* Writes to one path keep their order, and subscribers are told how many were left out. */
void check_write(const value_t* value) {
  lane_t* lane = lane_of(value);
  const int number = number_of(value);
  PROMISE(number >= lane->next, "write %d was stored after write %d", number, lane->next - 1);
  for (; lane->next < number; ++lane->next) {
    const value_t* skipped = &ledger.values[lane->next];
    if (lane_of(skipped) != lane || skipped->is_request) continue;
    ++lane->uncounted;
    PROMISE(skipped->status == TRACER_LAGGED || !carries(skipped->route, skipped->size) ||
                (troubles(skipped->route, skipped->published_at) & LOSSES) != 0,
            "write %d was accepted, and lost for no reason", lane->next);
  }
  lane->next = number + 1;
  lane->uncounted -= (int64_t)value->lost_before;

  /* A forwarder's count, like a flush's, is of those that went unacknowledged. */
  const unsigned inexact = value->route->hops == 1 ? BROKEN | EXHAUSTED : LOSSES;
  const unsigned found = troubles(value->route, ledger.values[lane->first].published_at);
  /* A write that there was no memory to queue is counted with the writer's next, to any path. */
  const bool may_be_misplaced = value->route->from->troubled_at[NO_MEMORY] != 0;
  PROMISE(lane->uncounted == 0 || lane->had_large || may_be_misplaced || (found & inexact) != 0,
          "the count of writes lost before %d is off by %ld", number, (long)-lane->uncounted);
}

void flush(const node_t* node) {
  flusher_t* flusher = &all.flushers[node->id];
  if (flusher->is_flushing) return;
  flusher->is_flushing = true;
  flusher->sleep = (sleep_t){0};
  flusher->values_at_start = NONE;
}

bool is_flushing(const node_t* node) { return all.flushers[node->id].is_flushing; }

static bool is_missing(const value_t* value, const node_t* writer) {
  return is_write_from(value, writer) && value->status == TRACER_OK && value->position == NONE;
}

static void poll_flush(const node_t* node) {
  flusher_t* flusher = &all.flushers[node->id];
  if (flusher->values_at_start == NONE) {
    TRACE("node %d flushes", node->id);
    flusher->values_at_start = ledger.count;
    flusher->log_at_start = log_of(node)->count;
  }
  const core_flush_t result = core_flush(node->core);
  flusher->sleep =
      (sleep_t){result.needs_polling ? run.now + 20 * MS : NEVER, node->calls.wake_ups};
  if (result.status == TRACER_WOULD_BLOCK) return;
  TRACE("node %d has flushed: %s, for %d writes", node->id, name_of(result.status),
        (int)result.failed_writes);
  flusher->is_flushing = false;
  flusher->failed_writes += result.failed_writes;
  if (result.status != TRACER_OK) {
    flusher->first_vouched = ledger.count;
    return;
  }
  for (int number = flusher->first_vouched; number < flusher->values_at_start; ++number) {
    PROMISE(!is_missing(&ledger.values[number], node), "node %d's flush succeeded without write %d",
            node->id, number);
  }
  check_subscribers_have(node, flusher->log_at_start);
}

int64_t run_publishers(void) {
  int64_t next = NEVER;
  for (thread_t* thread = all.threads; thread < all.threads + MAX_THREADS; ++thread) {
    if (thread->burst.count == 0) continue;
    const node_t* node = thread->burst.route->from;
    while (thread->burst.count != 0 && is_awake(&thread->sleep, node)) publish_next(thread);
    if (thread->burst.count != 0)
      next = earlier(next, later(thread->sleep.resumes_at, node->stopped_until));
  }
  for (const node_t* node = network.nodes; node < network.nodes + network.node_count; ++node) {
    const flusher_t* flusher = &all.flushers[node->id];
    if (flusher->is_flushing && is_awake(&flusher->sleep, node)) poll_flush(node);
    if (flusher->is_flushing)
      next = earlier(next, later(flusher->sleep.resumes_at, node->stopped_until));
  }
  return next;
}

void kill_publishers(const node_t* node) {
  for (thread_t* thread = all.threads; thread < all.threads + MAX_THREADS; ++thread) {
    if (thread->burst.count != 0 && thread->burst.route->from == node) thread->burst.count = 0;
  }
  all.flushers[node->id] = (flusher_t){.first_value = ledger.count, .first_vouched = ledger.count};
}

void check_nobody_is_blocked(void) {
  for (const thread_t* thread = all.threads; thread < all.threads + MAX_THREADS; ++thread) {
    PROMISE(thread->burst.count == 0, "a publisher to %s on node %d waits for ever",
            over(thread->burst.route, vertex_paths[thread->vertex]), thread->burst.route->from->id);
  }
  for (int node = 0; node < network.node_count; ++node) {
    PROMISE(!all.flushers[node].is_flushing, "node %d's flush never ends", node);
  }
}

#define FOR_EACH_LANE                                                                   \
  for (int row = network.node_count; row < network.route_count; ++row)                  \
    for (const lane_t* lane = all.lanes[row]; lane < all.lanes[row] + VERTICES; ++lane) \
      if (lane->has_started)

void write_down_every_lane(void) {
  FOR_EACH_LANE {
    const value_t* first = &ledger.values[lane->first];
    publish((burst_t){first->route, first->vertex, 1, 8, 8, true, 0});
    (void)run_publishers();
  }
}

/* Only the flush knows of those that were refused, or on the writer's own link when it broke. */
static void check_subscribers_were_told(const lane_t* lane) {
  const value_t* first = &ledger.values[lane->first];
  route_t first_hop = *first->route;
  first_hop.hops = 1;
  PROMISE(lane->uncounted <= 0 || lane->had_large ||
              (troubles(&first_hop, first->published_at) & BROKEN) != 0 ||
              (troubles(first->route, SECOND) & EXHAUSTED) != 0,
          "subscribers were not told of %ld of node %d's writes to %s", (long)lane->uncounted,
          first_hop.from->id, over(first->route, vertex_paths[first->vertex]));
}

void check_failed_writes_were_reported(void) {
  FOR_EACH_LANE check_subscribers_were_told(lane);
  for (const node_t* node = network.nodes; node < network.nodes + network.node_count; ++node) {
    const flusher_t* flusher = &all.flushers[node->id];
    uint64_t missing = 0;
    for (int number = flusher->first_value; number < ledger.count; ++number)
      missing += is_missing(&ledger.values[number], node);
    PROMISE(missing <= flusher->failed_writes, "node %d lost %d writes, and its flushes told of %d",
            node->id, (int)missing, (int)flusher->failed_writes);
  }
}
