/* Values that carry a number, counted from 1, and subscribers that check what comes. */
#ifndef TRACER_TESTS_NUMBERS_H
#define TRACER_TESTS_NUMBERS_H

#include "workers.h"

#define SMALL sizeof(long)

/* Publishes `number`, padded to `size` bytes. Any thread. */
tracer_status_t put_sized(tracer_vertex_t* vertex, long number, size_t size);
tracer_status_t put(tracer_vertex_t* vertex, long number);
long number_in(const void* data);
/* What tracer_read gives, or its status. */
long stored(tracer_vertex_t* vertex);

typedef struct {
  tracer_vertex_t* vertex;
  long first;
  long last;
  size_t size;
  long lagged; /* how many publishes returned TRACER_LAGGED */
} run_t;
run_t* run_of(tracer_vertex_t* vertex, long first, long last, size_t size);
/* A `work_fn` that publishes a run, up to the first failure. */
tracer_status_t put_run(void* run);

typedef struct {
  counter_t received;
  counter_t lost;
  counter_t resumed;
  counter_t miscounted; /* samples whose number was not the last one's, plus one, plus `lost` */
  counter_t backwards;  /* samples whose number was not above the last one's */
  counter_t last;
  counter_t released;
  counter_t lives;
  counter_t downs;
  counter_t lags;
  atomic_int refusal;
} tally_t;
/* A subscription's three callbacks, with a `tally_t` for `ctx`. */
void count_sample(void* tally, const tracer_sample_t* sample);
void count_state(void* tally, tracer_status_t state);
void count_release(void* tally);

/* Takes and counts samples until it has had number `last`. Any thread. */
tracer_status_t take_through(tracer_sub_t* sub, tally_t* tally, long last);
/* Asserts that a tally holds 1 to `last`, complete and in order. */
#define ASSERT_COMPLETE(tally, count)           \
  do {                                          \
    assert_int_equal((tally)->lost, 0);         \
    assert_int_equal((tally)->miscounted, 0);   \
    assert_int_equal((tally)->received, count); \
  } while (0)
/* Asserts that some of 1 to `count` were missed, each reported exactly, but not the newest. */
#define ASSERT_LOSS_IS_EXACT(tally, count)                      \
  do {                                                          \
    assert_true((tally)->lost > 0);                             \
    assert_int_equal((tally)->received + (tally)->lost, count); \
    assert_int_equal((tally)->miscounted, 0);                   \
    assert_int_equal((tally)->last, count);                     \
  } while (0)

typedef struct {
  long number;
  uint64_t lost;
  uint32_t flags;
  char path[128];
} taken_t;
/* Asserts that a sample comes. */
taken_t take_one(tracer_sub_t* sub);
/* Takes and drops one sample. Any thread. */
tracer_status_t try_take(tracer_sub_t* sub, int64_t timeout_ns);

#endif
