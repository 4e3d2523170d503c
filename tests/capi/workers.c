#include "workers.h"

#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

struct thread {
  pthread_t id;
  work_fn work;
  void* ctx;
  tracer_status_t status;
  atomic_int tid;
  atomic_bool ended;
  bool joined;
  thread_t* next;
};

static thread_t* threads;
static atomic_bool ending;

int64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

bool keep_waiting(int64_t deadline) {
  nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
  return !ending && now() < deadline;
}

bool reach(counter_t* counter, long count) {
  for (const int64_t deadline = now() + 2 * PATIENCE; *counter < count;) {
    if (!keep_waiting(deadline)) return false;
  }
  return true;
}

static void* run(void* ctx) {
  thread_t* thread = ctx;
  thread->tid = gettid();
  thread->status = thread->work(thread->ctx);
  thread->ended = true;
  return NULL;
}

thread_t* start(work_fn work, void* ctx) {
  thread_t* thread = NEW(thread_t);
  thread->work = work;
  thread->ctx = ctx;
  assert_int_equal(pthread_create(&thread->id, NULL, run, thread), 0);
  thread->next = threads;
  return threads = thread;
}

static bool is_asleep(const thread_t* thread) {
  char path[64];
  (void)snprintf(path, sizeof path, "/proc/self/task/%d/stat", thread->tid);
  FILE* file = fopen(path, "re");
  if (!file) return false;
  char state = 0;
  const bool asleep = fscanf(file, "%*s (%*[^)]) %c", &state) == 1 && state == 'S';
  (void)fclose(file);
  return asleep;
}

thread_t* start_blocked(work_fn work, void* ctx) {
  thread_t* thread = start(work, ctx);
  EVENTUALLY(thread->ended || is_asleep(thread));
  assert_false(thread->ended);
  return thread;
}

bool has_ended(thread_t* thread) { return thread->ended; }

static void join(thread_t* thread) {
  if (!thread->joined) pthread_join(thread->id, NULL);
  thread->joined = true;
}

tracer_status_t finish(thread_t* thread) {
  EVENTUALLY(thread->ended);
  join(thread);
  return thread->status;
}

void end_threads(void) {
  ending = true;
  for (; threads; threads = threads->next) join(threads);
  ending = false;
}
