/* Calls on subscriptions. */
#include <poll.h>
#include <stdio.h>

#include "exerciser.h"
#include "shm/pattern.h"

static void on_sample(void* sub, const tracer_sample_t* sample) {
  enter(sub);
  check_sample(sub, sample);
  if (ONE_IN(20)) {
    tracer_value_retain(sample->value);
    stash(sample->value);
  }
  if (ONE_IN(60)) try_close(sub);
  improvise();
  check_value(sample->value);
  leave(sub);
}

static void on_state(void* sub, tracer_status_t state) {
  (void)state;
  enter(sub);
  if (ONE_IN(20)) try_close(sub);
  improvise();
  leave(sub);
}

static tracer_status_t subscribe(thing_t* node) {
  static const char* const names[] = {"", "/o", "/o", "/o/a", "/x", "/x/a"};
  const unsigned slot = draw(SUBS);
  if (!is_vacant(SUB, slot)) return SKIPPED;
  thing_t* sub = new_thing(SUB, node, slot);
  sub->is_pull = ONE_IN(3);
  sub->has_hook = ONE_IN(2);
  const tracer_sub_options_t options = {.size = sizeof options,
                                        .flags = ONE_IN(2) ? draw(2 * TRACER_SUB_PARTS) : 0,
                                        .release = sub->has_hook ? on_release : NULL,
                                        .on_state = ONE_IN(2) ? on_state : NULL,
                                        .backlog = ONE_IN(3) ? 1024 : 0};
  sub->is_ordered = !(options.flags & (TRACER_SUB_CURRENT | TRACER_SUB_LATEST));
  ADD(owed, sub->has_hook);
  char path[64];
  const tracer_status_t status =
      tracer_subscribe(node->node, draw_path(node, ANY(names), path), &options,
                       sub->is_pull ? NULL : on_sample, sub, &sub->sub);
  if (status == TRACER_OK) share(sub);
  if (status < 0 && sub->has_hook) on_release(sub);
  return status;
}

static tracer_status_t subscribe_into(thing_t* target) {
  const unsigned slot = draw(SUBS);
  if (target->is_ordered || !is_vacant(SUB, slot) || !use(target->owner)) return SKIPPED;
  thing_t* sub = new_thing(SUB, target->owner, slot);
  char path[64];
  const tracer_status_t status = tracer_subscribe_into(
      target->owner->node, draw_path(target->owner, "/o", path), target->vertex, &sub->sub);
  done_with(target->owner);
  if (status == TRACER_OK) share(sub);
  return status;
}

static tracer_status_t unsubscribe(thing_t* sub) { return try_close(sub) ? TRACER_OK : SKIPPED; }

/* Threads may take at once, but only one at a time can check the order. */
static tracer_status_t take(thing_t* sub) {
  if (!sub->is_pull) return SKIPPED;
  const bool is_first = !atomic_flag_test_and_set(&sub->is_taking);
  tracer_sample_t samples[8];
  size_t taken = 0;
  const tracer_status_t status = tracer_take(sub->sub, samples, 1 + draw(COUNT(samples)), &taken,
                                             ONE_IN(3) ? draw_timeout() : 0);
  for (size_t at = 0; at < taken; ++at) {
    is_first ? check_sample(sub, &samples[at]) : check_value(samples[at].value);
  }
  if (is_first) atomic_flag_clear(&sub->is_taking);
  tracer_samples_release(samples, taken);
  return status;
}

static tracer_status_t poll_sub(thing_t* sub) {
  if (!sub->is_pull) return SKIPPED;
  struct pollfd readable = {tracer_sub_fd(sub->sub), POLLIN};
  if (readable.fd < 0) return readable.fd;
  if (poll(&readable, 1, 0) == 1 && readable.revents != POLLIN) fail("a descriptor is broken");
  return TRACER_OK;
}

static void count_own(void* heard, const tracer_sample_t* sample) {
  /* Other members use the same path, but on other threads. */
  if (worker != 0 && pattern_number(sample->data) == ((thing_t*)heard)->id)
    ++((thing_t*)heard)->slot;
}

/* Whatever else is going on, a publish reaches a local subscription once, inside the call. */
static tracer_status_t hear_oneself(thing_t* node) {
  if (depth != 0) return SKIPPED;
  thing_t* heard = new_thing(KINDS, node, 0);
  char path[32];
  (void)snprintf(path, sizeof path, "/own/%u", worker);
  tracer_status_t status = tracer_vertex_open(node->node, path, NULL, &heard->vertex);
  tracer_sub_t* sub = NULL;
  if (status == TRACER_OK && is_open(node)) {
    status = tracer_subscribe(node->node, path, NULL, count_own, heard, &sub);
  }
  if (sub) status = publish_pattern(heard->vertex, 8, heard->id);
  uint32_t sequence;
  const bool node_is_up = sub && tracer_vertex_sequence(heard->vertex, &sequence) == TRACER_OK;
  if (status >= 0 && node_is_up && heard->slot != 1)
    fail("a value was heard %u times", heard->slot);
  tracer_unsubscribe(sub);
  tracer_vertex_close(heard->vertex);
  return status;
}

call_t sub_calls[] = {
    CALL(subscribe, NODE, 70),
    CALL(subscribe_into, VERTEX, 15),
    CALL(unsubscribe, SUB, 20),
    CALL(take, SUB, 120),
    CALL(poll_sub, SUB, 10),
    CALL(hear_oneself, NODE, 6),
    {0},
};
