/* One run of the simulation: its clock, its dice, its trace and its verdict. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define MS INT64_C(1000000)
#define SECOND (1000 * MS)
#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

typedef struct {
  int64_t now;
  uint64_t dice;
  bool traces;
  char broken_promise[256]; /* the first; empty while all hold */
} run_t;

extern run_t run;

void start_run(uint64_t seed, bool traces);

/* From `least` to `most`, both included. */
int64_t between(int64_t least, int64_t most);
static inline int below(int limit) { return (int)between(0, limit - 1); }
static inline bool one_in(int odds) { return odds != 0 && below(odds) == 0; }
#define ONE_OF(...) \
  ((int64_t[]){__VA_ARGS__}[below(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t))])

__attribute__((format(printf, 1, 2))) void print_event(const char* pattern, ...);
#define TRACE(...) (run.traces ? print_event(__VA_ARGS__) : (void)0)

/* A broken promise is only noted, since it may be found inside the core's callback. */
__attribute__((format(printf, 1, 2))) void break_promise(const char* pattern, ...);
#define PROMISE(holds, ...) ((holds) ? (void)0 : break_promise(__VA_ARGS__))
static inline bool has_failed(void) { return run.broken_promise[0] != 0; }

static inline int64_t earlier(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t later(int64_t a, int64_t b) { return a > b ? a : b; }
