/* Threads make random calls on a few linked nodes, and so do the callbacks that those calls cause.
 *
 * The exerciser's own atomics are as weak as they can be, since any ordering that they added would
 * hide the library's races from ThreadSanitizer. */
#ifndef TRACER_TESTS_EXERCISER_H
#define TRACER_TESTS_EXERCISER_H

#include <stdatomic.h>
#include <stdbool.h>
#include <tracer.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PEEK(atomic) atomic_load_explicit(&(atomic), memory_order_relaxed)
#define ADD(atomic, amount) atomic_fetch_add_explicit(&(atomic), amount, memory_order_relaxed)
#define SWAP(atomic, value) atomic_exchange_explicit(&(atomic), value, memory_order_relaxed)

enum { WORKERS = 4, NODES = 3, VERTICES = 16, SUBS = 12 };

/* ---- main.c --------------------------------------------------------------------------------- */

__attribute__((noreturn, format(printf, 1, 2))) void fail(const char* format, ...);
unsigned draw(unsigned count);
#define ONE_IN(count) (draw(count) == 0)
#define ANY(array) ((array)[draw(COUNT(array))])

/* Zeroed memory that lasts until the seed is over. */
void* keep(size_t size);

/* 1 to WORKERS, or 0 on other threads. */
extern _Thread_local unsigned worker;
/* Where each node listens. */
extern char urls[NODES][64];
/* Short, or for ever if the thread is under a token that will soon be cancelled. */
int64_t draw_timeout(void);
/* From a callback: sometimes makes a random call. */
void improvise(void);

/* ---- things.c: handles, and the contexts of callbacks --------------------------------------- */

typedef enum { NODE, VERTEX, SUB, KINDS } kind_t;

typedef struct thing {
  kind_t kind;
  unsigned id, slot;
  struct thing* owner; /* the node */
  union {
    tracer_node_t* node;
    tracer_vertex_t* vertex;
    tracer_sub_t* sub;
  };
  atomic_uint users;

  /* As a context. It is `released` once the library has promised to call it no more. */
  atomic_int running;
  bool released;
  bool has_hook;

  bool is_driven;  /* a node */
  bool is_ordered; /* a vertex under /o; a subscription that gets each value at most once */
  bool is_pull;
  atomic_flag is_taking;
  _Atomic uint64_t newest[WORKERS][VERTICES];
} thing_t;

thing_t* new_thing(kind_t kind, thing_t* owner, unsigned slot);
bool is_vacant(kind_t kind, unsigned slot);
/* Lets other threads find it. */
void share(thing_t* thing);
/* An open handle, or NULL. No other thread closes it until `done_with`. */
thing_t* use_slot(kind_t kind, unsigned slot);
thing_t* use_any(kind_t kind);
bool use(thing_t* thing);
/* A callback may have closed it, inside this thread's last call. */
bool is_open(thing_t* thing);
void done_with(thing_t* thing);
/* Closes it unless another thread is using it. This thread may be, further up its stack. */
bool try_close(thing_t* thing);
void close_everything(void);

/* Around each callback. `context` may be NULL, for a hook. */
void enter(thing_t* context);
void leave(thing_t* context);
extern _Thread_local unsigned depth;
/* For a callback that might as well be on another thread, and so may not close the handles of the
 * calls that it happens to run inside. */
void improvise_apart(void);
/* Whether a call that waits for this node's links with no deadline is sure to return. */
bool may_wait_for(const thing_t* node);

/* Hooks and replies that the library has yet to run. */
extern atomic_long owed;
thing_t* new_context(thing_t* owner);
void on_release(void* context);

/* ---- values.c ------------------------------------------------------------------------------- */

extern atomic_long values_checked, values_in_order;
void check_value(const tracer_value_t* value);
void check_sample(thing_t* sub, const tracer_sample_t* sample);
/* Takes over a reference, for some other thread to use and release. */
void stash(const tracer_value_t* value);
void drop_stashes(void);
tracer_status_t new_value(tracer_node_t* node, const tracer_value_t** out);

/* ---- Calls ---------------------------------------------------------------------------------- */

/* For a call that did not suit its handle, and so was not made. */
enum { SKIPPED = 100 };

typedef struct {
  const char* name;
  kind_t takes;
  unsigned weight;
  tracer_status_t (*make)(thing_t* thing);
  unsigned share; /* its weight under this seed */
  atomic_long successes;
} call_t;
#define CALL(make, takes, weight) {#make, takes, weight, make}

/* Each ends with an empty entry. */
extern call_t node_calls[], vertex_calls[], value_calls[], sub_calls[];

void open_node(unsigned slot);
void unmount_everything(void);
/* Often under a mount. A vertex is /o/a or /o/b, whose values are published once and so must come
 * in order, or is under /x, where anything goes. */
const char* draw_path(const thing_t* node, const char* below, char path[64]);

#endif
