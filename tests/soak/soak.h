/* The soak: a conductor that kills and stops, and actors that publish and check. They are all one
 * program, and share a board in memory. */
#ifndef TRACER_TESTS_SOAK_H
#define TRACER_TESTS_SOAK_H

#include <stdatomic.h>
#include <stdbool.h>
#include <tracer.h>

/* ---- The cast ------------------------------------------------------------------------------- */

/* It plays at two sites, each a domain. The block cache keeps freed memory, which would hide a slow
 * leak, so at the second site nodes take theirs straight from malloc. Those do not lend. */
enum { CACHED, UNCACHED, SITES };

/* The first three survive, and are measured. The others are killed and replaced. */
enum {
  PUBLISHER,
  HUB,
  SUBSCRIBER,
  SURVIVORS,
  MEMBER = SURVIVORS,
  READER,
  TCP_CLIENT,
  WS_CLIENT,
  SERVER, /* the only one that also plays between storms */
  ROLES
};

enum { PUBLISHER_TCP, PUBLISHER_WS, HUB_TCP, HUB_WS, SERVER_TCP, SERVER_WS, ADDRESSES };

typedef struct {
  const char* path;
  int address;
} mount_t;

typedef struct {
  const char* path;
  bool waits;
} output_t;

enum {
  PULLED = 1,  /* a pull subscription, whose samples are held for a while */
  LEASED = 2,  /* it crosses a forwarder, so a long stop may interrupt it */
  RELAYED = 4, /* its publisher's death need not be announced */
};

typedef struct {
  const char* path;
  int role; /* who publishes it, on which of its outputs */
  int output;
  unsigned flags;
} input_t;

enum { MOST_MOUNTS = 6, MOST_OUTPUTS = 5, MOST_INPUTS = 16 };

/* Each list ends at an entry with no path. */
typedef struct {
  const char* name;
  bool joins;
  uint32_t node_flags;
  mount_t listens[MOST_MOUNTS];
  mount_t dials[MOST_MOUNTS];
  output_t outputs[MOST_OUTPUTS];
  input_t inputs[MOST_INPUTS];
} role_t;

extern const role_t cast[ROLES];
extern const char* const site_names[SITES];

/* ---- The board ------------------------------------------------------------------------------ */

enum { HEAP, RSS, SHARED, MAPPINGS, DESCRIPTORS, THREADS, FILES, GAUGES };

typedef enum {
  STORM,
  SILENCE, /* nothing is published, so that every subscriber must reach the last value */
  CALM,    /* only small values, so that shared memory is given back */
  OVER,
} phase_t;

typedef struct {
  atomic_uint life, last; /* the number of the newest value */
  atomic_bool is_down;    /* it has been told of an outage since then */
  atomic_long received, large, lost, resumed;
} heard_t;

typedef struct {
  atomic_uint life; /* how many processes have played it */
  _Atomic phase_t phase_seen;
  atomic_uint published[MOST_OUTPUTS];
  heard_t heard[MOST_INPUTS];
  atomic_long gauges[GAUGES];
} actor_t;

typedef struct {
  unsigned seed;
  char urls[SITES][ADDRESSES][32];
  _Atomic phase_t phase;
  atomic_bool has_failed;
  actor_t actors[SITES][ROLES];
} board_t;

extern board_t* board;

/* Prints the reason and the seed, and ends this process and so the soak. */
__attribute__((noreturn, format(printf, 1, 2))) void fail(const char* format, ...);

/* ---- Actors --------------------------------------------------------------------------------- */

void play(int site, int role);
void open_inputs(tracer_node_t* node, int site, int role);
void take_inputs(void);
void close_inputs(void);

/* ---- Readings ------------------------------------------------------------------------------- */

typedef struct {
  long of[SITES][SURVIVORS][GAUGES];
} reading_t;

/* A survivor measures itself. */
void measure(actor_t* self, int site);
reading_t read_gauges(void);
reading_t median(const reading_t* readings, size_t count);

typedef enum { AT_REST, IN_STORM, WARMING_UP } bounds_t;
bool is_flat(const reading_t* early, const reading_t* late, bounds_t bounds);
/* Whether what can be counted exactly is as it was before the first storm. */
bool has_settled(const reading_t* fresh, const reading_t* now);
void print_comparison(const char* title, const reading_t* early, const reading_t* late,
                      bounds_t bounds);
void print_heaps(const reading_t* reading);

#endif
