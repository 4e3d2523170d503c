#include "subscribers.h"

#include <string.h>

/* A subscription's life is a series of spells, each from an `on_state` that says it is live, or
 * from its first sample, until one that says that a link is down. Within a spell every value is
 * owed: it is delivered or counted. */

enum { MAX_CHANGES = 256 };

/* A change of state, which a pull subscription's earlier samples come before. */
typedef struct {
  tracer_status_t state;
  int after_samples;
  int log_length;
} change_t;

typedef struct {
  interest_t interest;
  core_sub_t* handle;
  bool has_left;
  int64_t started_at;
  int first_position; /* in the producer's log, when it subscribed */

  change_t changes[MAX_CHANGES];
  int changes_told;
  int changes_applied;
  tracer_status_t state;
  bool knows_of_loss; /* TRACER_LAGGED has come since the last sample */

  int samples;
  int64_t lost;
  int spells;
  int resumptions;
  int last[VERTICES];      /* the position of each vertex's last sample */
  int owed_from[VERTICES]; /* or NONE between spells */
  bool may_repeat[VERTICES];
  int in_order_up_to;
  int64_t surplus; /* of counted losses over known ones, in this spell */
  /* A value that could not be queued at all is counted on whichever is queued next, and that may be
   * behind a newer value of its own vertex. */
  bool may_be_told_late;
  bool is_in_spell;
  bool expects_resumed;
} subscriber_t;

static subscriber_t subscribers[MAX_SUBSCRIBERS];

#define FOR_EACH_SUBSCRIBER                                                         \
  for (subscriber_t* sub = subscribers; sub < subscribers + MAX_SUBSCRIBERS; ++sub) \
    if (sub->handle)
#define OWED(sub, holds, pattern, ...) \
  PROMISE(holds, "subscriber %d " pattern, (int)((sub) - subscribers), ##__VA_ARGS__)

static bool has(const subscriber_t* sub, uint32_t flag) {
  return (sub->interest.flags & flag) != 0;
}
static const log_t* producer_log(const subscriber_t* sub) {
  return log_of(sub->interest.route->to);
}
static unsigned troubles_of(const subscriber_t* sub) {
  return troubles(sub->interest.route, sub->started_at);
}

void reset_subscribers(void) {
  for (int number = 0; number < MAX_SUBSCRIBERS; ++number) subscribers[number].handle = NULL;
}

static void end_spell(subscriber_t* sub) {
  for (int vertex = 0; vertex < VERTICES; ++vertex) sub->owed_from[vertex] = NONE;
  sub->surplus = 0;
  sub->expects_resumed |= sub->is_in_spell;
  sub->is_in_spell = false;
  ++sub->spells;
}

/* In such a queue a newer sample may take an older one's place, and so overtake a change. */
static bool may_overtake(const subscriber_t* sub) {
  return sub->interest.pulls &&
         (has(sub, TRACER_SUB_LATEST) || (troubles_of(sub) & EXHAUSTED) != 0);
}

static void owe_from(subscriber_t* sub, int position) {
  for (int* from = sub->owed_from; from < sub->owed_from + VERTICES; ++from) {
    if (*from == NONE || (may_overtake(sub) && *from < position)) *from = position;
  }
}

static void apply_changes(subscriber_t* sub, bool up_to_an_outage) {
  for (; sub->changes_applied < sub->changes_told; ++sub->changes_applied) {
    const change_t* change = &sub->changes[sub->changes_applied % MAX_CHANGES];
    if (change->after_samples > sub->samples && (!up_to_an_outage || sub->expects_resumed)) return;
    if (change->state != TRACER_OK) {
      end_spell(sub);
    } else {
      sub->is_in_spell = true;
      owe_from(sub, change->log_length);
    }
  }
}

static void on_state(void* ctx, tracer_status_t state) {
  subscriber_t* sub = ctx;
  TRACE("subscriber %d is told %s", (int)(sub - subscribers), name_of(state));
  OWED(sub, !sub->has_left, "was called after it had left");
  if (state == TRACER_LAGGED) sub->knows_of_loss = true;
  if (state == TRACER_LAGGED || sub->has_left) return;
  OWED(sub, state == TRACER_OK || troubles(sub->interest.route, sub->started_at - 10 * SECOND) != 0,
       "was told %s for no reason", name_of(state));
  OWED(sub, sub->changes_told - sub->changes_applied < MAX_CHANGES, "changes state without end");
  sub->state = state;
  sub->changes[sub->changes_told++ % MAX_CHANGES] =
      (change_t){state, sub->samples + (int)core_queued(sub->handle), producer_log(sub)->count};
  apply_changes(sub, false);
}

/* A value that a backlog has accepted is not thrown away. */
static bool may_be_missed(const subscriber_t* sub, const value_t* value) {
  const bool was_accepted = value->route->hops == 0 ? value->status == TRACER_OK : value->waits;
  return !was_accepted || !carries(sub->interest.route, value->size) ||
         (troubles(sub->interest.route, value->stored_at) & LOSSES) != 0;
}

/* How many losses are to be counted for the vertex's values before `end`, none of which came. */
static int64_t count_missed(subscriber_t* sub, int vertex, int end) {
  int64_t missed = 0;
  for (int position = sub->owed_from[vertex]; position != NONE && position < end; ++position) {
    const value_t* value = logged(producer_log(sub), position);
    if (value->vertex != vertex) continue;
    OWED(sub, may_be_missed(sub, value), "missed value %d for no reason", number_of(value));
    sub->may_be_told_late |= !carries(sub->interest.route, value->size) ||
                             (troubles(sub->interest.route, value->stored_at) & EXHAUSTED) != 0;
    missed += 1 + (int64_t)value->lost_before;
  }
  return missed;
}

static void check_resumption(subscriber_t* sub, bool is_resumed) {
  if (is_resumed && may_overtake(sub)) apply_changes(sub, true);
  OWED(sub, is_resumed || !sub->expects_resumed || (may_overtake(sub) && sub->resumptions != 0),
       "was not told that it had resumed");
  OWED(sub, !is_resumed || sub->spells != 0, "resumed, but on_state told of no outage");
  sub->resumptions += is_resumed;
  sub->expects_resumed = false;
  sub->is_in_spell = true;
  /* It starts with the stored values again. */
  for (int vertex = 0; vertex < VERTICES; ++vertex)
    sub->may_repeat[vertex] |= is_resumed && has(sub, TRACER_SUB_CURRENT);
}

static void check_order(subscriber_t* sub, const value_t* value, uint64_t lost) {
  const int vertex = value->vertex;
  const bool is_repeat = value->position == sub->last[vertex];
  OWED(sub, !is_repeat || sub->may_repeat[vertex], "got value %d twice", number_of(value));
  OWED(sub, value->position >= sub->last[vertex], "got value %d too late", number_of(value));
  if (is_repeat) sub->may_repeat[vertex] = false;
  sub->last[vertex] = value->position;
  if (has(sub, TRACER_SUB_CURRENT)) return;
  OWED(sub, value->position >= sub->first_position, "got the old value %d", number_of(value));
  /* Only a value that stands for missed ones of its vertex may overtake another vertex's. */
  if (has(sub, TRACER_SUB_LATEST)) return;
  OWED(sub, value->position >= sub->in_order_up_to, "got value %d out of order", number_of(value));
  if (lost == 0) sub->in_order_up_to = value->position;
}

static void check_count(subscriber_t* sub, const value_t* value, uint64_t lost) {
  const int from = sub->owed_from[value->vertex];
  sub->lost += (int64_t)lost;
  sub->surplus += (int64_t)lost;
  if (!has(sub, TRACER_SUB_LATEST) && from != NONE && from <= value->position) {
    sub->surplus -= count_missed(sub, value->vertex, value->position) + (int64_t)value->lost_before;
    OWED(sub, sub->surplus >= 0 || sub->may_be_told_late,
         "was not told of %ld lost before value %d", (long)-sub->surplus, number_of(value));
  }
  sub->owed_from[value->vertex] = (int)later(from, value->position + 1);
}

static void on_sample(void* ctx, const char* path, const tracer_sample_t* sample) {
  subscriber_t* sub = ctx;
  const interest_t* interest = &sub->interest;
  const value_t* value = recognise((tracer_span_t){sample->data, sample->len});
  if (!value) return;
  const bool is_resumed = (sample->flags & TRACER_SAMPLE_RESUMED) != 0;
  TRACE("subscriber %d gets value %d from %s, after %d lost%s", (int)(sub - subscribers),
        number_of(value), path, (int)sample->lost, is_resumed ? ", resumed" : "");
  OWED(sub, !sub->has_left, "was called after it had left");
  OWED(sub,
       value->route->to == interest->route->to && covers(interest->path, value->vertex) &&
           strcmp(path, over(interest->route, vertex_paths[value->vertex])) == 0,
       "got value %d from %s", number_of(value), path);
  check_resumption(sub, is_resumed);
  check_order(sub, value, sample->lost);
  check_count(sub, value, sample->lost);
  if (!interest->pulls) sub->knows_of_loss = false;
  ++sub->samples;
  apply_changes(sub, false);
  if (sub->samples == interest->leaves_after) unsubscribe((int)(sub - subscribers));
}

void subscribe(int number, interest_t interest) {
  unsubscribe(number);
  const route_t* route = interest.route;
  TRACE("subscriber %d on node %d subscribes to %s: flags %u, backlog %zu%s", number,
        route->from->id, over(route, interest.path), interest.flags, interest.backlog,
        interest.pulls ? ", pulling" : "");
  subscriber_t* sub = &subscribers[number];
  *sub = (subscriber_t){.interest = interest,
                        .started_at = run.now,
                        .first_position = log_of(route->to)->count,
                        .state = TRACER_TIMEOUT};
  for (int vertex = 0; vertex < VERTICES; ++vertex)
    sub->last[vertex] = sub->owed_from[vertex] = NONE;
  const core_sub_options_t options = {interest.flags, interest.pulls, interest.backlog,
                                      on_sample,      on_state,       sub};
  sub->handle = core_subscribe(route->from->core, over(route, interest.path), &options);
  if (!sub->handle || route->hops != 0) return;
  sub->state = TRACER_OK;
  sub->changes[sub->changes_told++] = (change_t){TRACER_OK, 0, sub->first_position};
  apply_changes(sub, false);
}

void unsubscribe(int number) {
  core_sub_t* handle = subscribers[number].handle;
  if (!handle) return;
  TRACE("subscriber %d leaves", number);
  subscribers[number].handle = NULL;
  subscribers[number].has_left = true;
  core_unsubscribe(handle);
}

void take(int number, int count) {
  const subscriber_t* sub = &subscribers[number];
  while (count-- > 0 && sub->handle && core_queued(sub->handle) != 0) core_take(sub->handle);
}

bool run_subscribers(void) {
  bool has_taken = false;
  FOR_EACH_SUBSCRIBER {
    if (sub->interest.is_lazy || core_queued(sub->handle) == 0 ||
        !is_running(sub->interest.route->from))
      continue;
    take((int)(sub - subscribers), MAX_VALUES);
    has_taken = true;
  }
  return has_taken;
}

void rouse_subscribers(bool latest_too) {
  FOR_EACH_SUBSCRIBER sub->interest.is_lazy &= !latest_too && has(sub, TRACER_SUB_LATEST);
}

void kill_subscribers(const node_t* node) {
  FOR_EACH_SUBSCRIBER {
    if (sub->interest.route->from == node) unsubscribe((int)(sub - subscribers));
  }
}

void check_subscribers_have(const node_t* producer, int log_length) {
  FOR_EACH_SUBSCRIBER {
    const interest_t* interest = &sub->interest;
    if (interest->route->to != producer || interest->pulls || has(sub, TRACER_SUB_LATEST) ||
        !is_reliable(interest->route)) {
      continue;
    }
    /* After a lease has run out, nothing is accepted for it. */
    if (interest->route->hops > 1 && troubles_of(sub) != 0) continue;
    for (int vertex = 0; vertex < VERTICES; ++vertex) {
      if (covers(interest->path, vertex)) (void)count_missed(sub, vertex, log_length);
    }
  }
}

/* It ends on each vertex's value, or knows that it lost something. */
static void check_newest(const subscriber_t* sub, int vertex) {
  const int position = producer_log(sub)->current[vertex];
  if (position == NONE || position == sub->last[vertex]) return;
  if (position < sub->owed_from[vertex] && !has(sub, TRACER_SUB_CURRENT)) return;
  const value_t* value = logged(producer_log(sub), position);
  const int64_t since = later(value->stored_at, sub->started_at);
  const bool may_be_lost = !carries(sub->interest.route, value->size) ||
                           (troubles(sub->interest.route, since) & LOSSES) != 0;
  OWED(sub, may_be_lost, "never got the newest value, %d", number_of(value));
  OWED(sub, sub->knows_of_loss || sub->lost != 0, "lost the newest value, %d, in silence",
       number_of(value));
}

/* All that it got or was told of happened, or is a stored value that a spell began with. */
static void check_nothing_was_invented(const subscriber_t* sub) {
  const log_t* log = producer_log(sub);
  int64_t published = 0;
  int64_t lost_on_the_way = 0;
  bool had_large = false;
  for (int position = 0; position < log->count; ++position) {
    const value_t* value = logged(log, position);
    if (!covers(sub->interest.path, value->vertex)) continue;
    had_large |= !carries(sub->interest.route, value->size);
    if (position < sub->first_position) continue;
    ++published;
    lost_on_the_way += (int64_t)value->lost_before;
  }
  const int64_t stored = has(sub, TRACER_SUB_CURRENT) ? VERTICES * (sub->spells + 1) : 0;
  OWED(sub, sub->samples + sub->lost <= published + lost_on_the_way + stored,
       "got %d and counted %ld lost, of %ld", sub->samples, (long)sub->lost,
       (long)(published + lost_on_the_way));
  if (has(sub, TRACER_SUB_LATEST) && !had_large && (troubles_of(sub) & LOSSES) == 0)
    OWED(sub, sub->lost <= lost_on_the_way, "counted skipping as loss");
}

void check_subscribers_caught_up(bool a_sample_came_last) {
  FOR_EACH_SUBSCRIBER {
    if (sub->interest.pulls && sub->interest.is_lazy) continue;
    OWED(sub, sub->state == TRACER_OK, "is not live, but %s", name_of(sub->state));
    int64_t missed = 0;
    for (int vertex = 0; vertex < VERTICES; ++vertex) {
      if (!covers(sub->interest.path, vertex)) continue;
      check_newest(sub, vertex);
      if (!has(sub, TRACER_SUB_LATEST))
        missed += count_missed(sub, vertex, producer_log(sub)->count);
    }
    OWED(sub, missed <= sub->surplus || (sub->knows_of_loss && !a_sample_came_last),
         "lost its last %ld values in silence", (long)(missed - sub->surplus));
    check_nothing_was_invented(sub);
  }
}
