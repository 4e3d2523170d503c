/* Usage: exerciser FIRST_SEED [SEEDS [CALLS]]. A seed fixes each worker's random numbers, but not
 * how the threads interleave, so a failure may take several runs to come again. */
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "exerciser.h"
#include "shm/pattern.h"

/* Deadlines are counted in ticks, so that being paused is not taken for a hang. */
enum { TICK_US = 4000, PATIENCE = 15000, MOST_DEPTH = 3 };

static call_t* const tables[] = {node_calls, vertex_calls, value_calls, sub_calls};
#define FOR_EACH_CALL                                    \
  for (size_t table = 0; table < COUNT(tables); ++table) \
    for (call_t* call = tables[table]; call->name; ++call)

static atomic_uint seed;
static long calls_per_worker = 1000;
/* Each seed has a temper of its own: it leaves some calls out, and makes much of others. */
static unsigned total_weight, improvises_one_in, closes_one_in;
static atomic_long callback_calls, progress;
static tracer_cancel_t* _Atomic cancel_next;
static _Thread_local unsigned random_state;
static _Thread_local bool is_cancellable;
_Thread_local unsigned worker;
char urls[NODES][64];

/* Callbacks hold it while they make a call, and it is closed when the seed is over. */
static thing_t stage = {.kind = KINDS};
static atomic_long improvisations_left;
static atomic_bool is_driving;

void fail(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  (void)fprintf(stderr, "exerciser: FAILED with seed %u: ", PEEK(seed));
  (void)vfprintf(stderr, format, arguments);
  (void)fprintf(stderr, "\n");
  va_end(arguments);
  abort();
}

unsigned draw(unsigned count) {
  static atomic_uint threads;
  if (random_state == 0) random_state = PEEK(seed) ^ (ADD(threads, 1) << 20);
  return (unsigned)rand_r(&random_state) % count;
}

typedef struct kept {
  struct kept* next;
  max_align_t bytes[];
} kept_t;
static kept_t* _Atomic kept;

void* keep(size_t size) {
  kept_t* block = calloc(1, sizeof *block + size);
  block->next = PEEK(kept);
  while (!atomic_compare_exchange_weak_explicit(&kept, &block->next, block, memory_order_release,
                                                memory_order_relaxed)) {
  }
  return block->bytes;
}

static void free_kept(void) {
  for (kept_t *block = atomic_exchange(&kept, NULL), *next; block; block = next) {
    next = block->next;
    free(block);
  }
}

int64_t draw_timeout(void) {
  if (is_cancellable && ONE_IN(12)) return TRACER_FOREVER;
  return ONE_IN(3) ? 0 : draw(1500000);
}

static call_t* draw_call(void) {
  unsigned left = draw(total_weight);
  FOR_EACH_CALL {
    if (left < call->share) return call;
    left -= call->share;
  }
  abort();
}

static void make_call(void) {
  call_t* call = draw_call();
  thing_t* thing = use_any(call->takes);
  if (!thing) return;
  const tracer_status_t status = call->make(thing);
  /* Handles that outlive their node are tried for a while, and then make way. */
  if (status == TRACER_CLOSED && ONE_IN(2)) try_close(thing);
  if (status < 0 && thing->kind == VERTEX && ONE_IN(8)) try_close(thing);
  done_with(thing);
  if (status == SKIPPED) return;
  if (status >= 0) ADD(call->successes, 1);
  if (status > TRACER_LAGGED || (status < 0 && !tracer_last_error()[0])) {
    fail("%s gave %s, with no cause", call->name, tracer_status_name(status));
  }
  ADD(callback_calls, depth != 0);
}

void improvise(void) {
  /* Other threads get a chance to pull things out from under the callback. */
  if (ONE_IN(16)) usleep(draw(200));
  if (depth > MOST_DEPTH || !ONE_IN(improvises_one_in) || ADD(improvisations_left, -1) <= 0 ||
      !use(&stage))
    return;
  tracer_cancel_t* outer = tracer_cancel_use(atomic_load(&cancel_next));
  thing_t* node = ONE_IN(closes_one_in) ? use_any(NODE) : NULL;
  if (node) {
    try_close(node);
    done_with(node);
  } else {
    make_call();
  }
  tracer_cancel_use(outer);
  done_with(&stage);
}

static void* work(void* number) {
  worker = (unsigned)(uintptr_t)number;
  random_state = (PEEK(seed) * WORKERS) + worker;
  for (long left = calls_per_worker; left > 0; --left) {
    /* Mostly, or the time would go on waiting for nodes that are down. */
    is_cancellable = !ONE_IN(16);
    tracer_cancel_use(is_cancellable ? atomic_load(&cancel_next) : NULL);
    if (worker <= NODES && is_vacant(NODE, worker - 1)) open_node(worker - 1);
    make_call();
    tracer_cancel_use(NULL);
    ADD(progress, 1);
    is_cancellable = false;
  }
  return NULL;
}

static void* drive(void* unused) {
  while (PEEK(is_driving)) {
    for (unsigned slot = 0; slot < NODES; ++slot) {
      thing_t* node = use_slot(NODE, slot);
      if (!node) continue;
      while (node->is_driven && is_open(node) && tracer_node_fd(node->node) >= 0 &&
             tracer_node_poll(node->node, draw(2) * 100000) == TRACER_OK && !ONE_IN(8)) {
      }
      done_with(node);
    }
    usleep(500);
  }
  return unused;
}

static int reserve_url(char url[64]) {
  unsigned port;
  const int fd = reserve_port(&port);
  if (fd < 0) fail("cannot reserve a port");
  (void)snprintf(url, 64, "%s://127.0.0.1:%u", ONE_IN(5) ? "ws" : "tcp", port);
  return fd;
}

static void wait_until_zero(long (*count)(void), const char* what) {
  for (long ticks = 0; count() > 0; ++ticks) {
    if (ticks == PATIENCE / 2) fail("%ld %s", count(), what);
    usleep(TICK_US);
  }
}

static long count_improvisers(void) { return !try_close(&stage); }
static long count_owed(void) { return atomic_load(&owed); }
static long usual_threads;
static long count_threads(void) { return memory_kib(getpid(), "Threads:") - usual_threads; }
static long count_leaks(void) { return count_mappings("memfd:tracer"); }

static void draw_temper(void) {
  static const unsigned factors[] = {0, 0, 1, 2, 2, 10};
  enum { ESSENTIAL = 60 };
  total_weight = 0;
  FOR_EACH_CALL {
    call->share = call->weight * (call->weight >= ESSENTIAL ? 2 : ANY(factors));
    total_weight += call->share;
  }
  improvises_one_in = 1 + draw(4);
  closes_one_in = 16U << draw(10);
}

static void play_seed(void) {
  random_state = PEEK(seed) * 0x9E3779B9U;
  draw_temper();
  int ports[NODES];
  for (unsigned slot = 0; slot < NODES; ++slot) ports[slot] = reserve_url(urls[slot]);
  stage.users = 0;
  improvisations_left = calls_per_worker * WORKERS;
  is_driving = true;
  pthread_t driver, workers[WORKERS];
  pthread_create(&driver, NULL, drive, NULL);
  for (uintptr_t at = 0; at < WORKERS; ++at)
    pthread_create(&workers[at], NULL, work, (void*)(at + 1));
  for (unsigned at = 0; at < WORKERS; ++at) pthread_join(workers[at], NULL);
  improvisations_left = 0;
  wait_until_zero(count_improvisers, "callback has not returned");
  unmount_everything();
  is_driving = false;
  pthread_join(driver, NULL);

  close_everything();
  wait_until_zero(count_threads, "threads outlive their nodes");
  drop_stashes();
  wait_until_zero(count_owed, "hooks have not run, or nodes have not given their memory back");
  wait_until_zero(count_leaks, "shared mappings outlive their nodes");
  for (unsigned slot = 0; slot < NODES; ++slot) close(ports[slot]);
  free_kept();
}

/* They are used again, long after their last wait has ended. */
static tracer_cancel_t* new_token(void) {
  static tracer_cancel_t tokens[2 * PATIENCE];
  static size_t used;
  return memset(&tokens[used++ % COUNT(tokens)], 0, sizeof *tokens);
}

/* Cancels each token in turn, and watches for a hang. */
static void* keep_time(void* unused) {
  for (long seen = 0, ticks = 0; PEEK(progress) >= 0; ++ticks) {
    if (seen != PEEK(progress)) ticks = 0;
    if (ticks == PATIENCE) fail("it hangs");
    seen = PEEK(progress);
    usleep(TICK_US);
    tracer_cancel(atomic_exchange(&cancel_next, new_token()));
  }
  return unused;
}

int main(int argc, char** argv) {
  if (argc < 2 || argc > 4) {
    (void)fprintf(stderr, "Usage: exerciser FIRST_SEED [SEEDS [CALLS]]\n");
    return 2;
  }
  const unsigned first = strtoul(argv[1], NULL, 10);
  const unsigned seeds = argc > 2 ? strtoul(argv[2], NULL, 10) : 1;
  if (argc > 3) calls_per_worker = strtol(argv[3], NULL, 10);

  char directory[] = "/tmp/tracer-exerciser-XXXXXX";
  if (!mkdtemp(directory)) fail("cannot make %s", directory);
  setenv("TRACER_RUNTIME_DIR", directory, 1);
  setenv("TRACER_DOMAIN", "exerciser", 1);

  pthread_t timekeeper;
  cancel_next = new_token();
  pthread_create(&timekeeper, NULL, keep_time, NULL);
  usual_threads = count_threads();
  const long descriptors = count_descriptors();
  for (unsigned played = 0; played < seeds; ++played) {
    seed = first + played;
    /* Ahead of time, for a crash or a sanitizer's report. */
    (void)fprintf(stderr, "seed %u\n", PEEK(seed));
    play_seed();
    if (count_descriptors() != descriptors)
      fail("%ld descriptors leaked", count_descriptors() - descriptors);
  }
  progress = -1;
  pthread_join(timekeeper, NULL);
  if (chdir(directory) != 0 || rmdir("exerciser") != 0 || rmdir(directory) != 0) {
    fail("members left files in %s", directory);
  }

  printf("Calls that succeeded:");
  FOR_EACH_CALL printf(" %s %ld", call->name, PEEK(call->successes));
  printf("\n%u seeds; %ld calls from callbacks; %ld values checked, %ld of them for order\n", seeds,
         PEEK(callback_calls), PEEK(values_checked), PEEK(values_in_order));
  if (values_checked == 0 || callback_calls == 0) fail("nothing was checked");
  return 0;
}
