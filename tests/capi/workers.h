/* Threads, and waiting for what they do. */
#ifndef TRACER_TESTS_WORKERS_H
#define TRACER_TESTS_WORKERS_H

#include "rig.h"

typedef atomic_long counter_t;

int64_t now(void);
/* Gives way to other threads. False once `deadline` has passed or the test is being torn down. */
bool keep_waiting(int64_t deadline);

/* Asserts that `condition` comes true. */
#define EVENTUALLY(condition)                                        \
  for (const int64_t deadline_ = now() + PATIENCE; !(condition);) {  \
    if (!keep_waiting(deadline_)) fail_msg("never: %s", #condition); \
  }

/* Waits, on any thread, until `counter` is at least `count`. */
bool reach(counter_t* counter, long count);

typedef struct thread thread_t;
typedef tracer_status_t (*work_fn)(void* ctx);

thread_t* start(work_fn work, void* ctx);
/* Starts `work`, and returns once it is blocked in the kernel. It must not have ended. */
thread_t* start_blocked(work_fn work, void* ctx);
bool has_ended(thread_t* thread);
/* What the work returned. */
tracer_status_t finish(thread_t* thread);
void end_threads(void);

#endif
