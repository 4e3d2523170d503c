/* Nodes in a line, on loopback. Each listens at /in, and dials the next at /far. */
#ifndef TRACER_TESTS_LINE_H
#define TRACER_TESTS_LINE_H

#include "capi/process.h"

#define MOST_NODES 4

typedef struct {
  int forwarders;
  tracer_node_t* nodes[MOST_NODES];
  const char* urls[MOST_NODES];
  tracer_node_t* near; /* the first */
  tracer_node_t* far;  /* the last */
} line_t;
extern line_t line;

#define ACROSS(test, forwarders) \
  {#test " " #forwarders, test, line_set_up, rig_tear_down, (void*)(forwarders)}
#define ACROSS_ONE_AND_TWO(test) ACROSS(test, 1), ACROSS(test, 2)
int line_set_up(void** state);

typedef struct {
  const tracer_node_options_t* near;
  const tracer_node_options_t* forwarders;
  const tracer_node_options_t* far;
  const char* near_may; /* the near node's rights on the next; by default "write" */
  const char* others_may;
} layout_t;
#define LAY(...) lay((layout_t){__VA_ARGS__})
void lay(layout_t layout);

/* Closes a forwarder, and opens another with the same links. */
void close_forwarder(int index);
void reopen_forwarder(int index);

/* What the near node calls the far node's `path`. */
const char* over(const char* path);
/* Subscribes the near node, and returns once it is live. The tally is `ctx`. */
tracer_sub_t* hear_live(tracer_node_t* node, const char* path, tracer_sub_options_t options,
                        tracer_sample_fn fn, tally_t* tally);
#define HEAR(node, path, fn, tally, ...) hear_live(node, path, *SUB_OPTIONS(__VA_ARGS__), fn, tally)

tracer_status_t write_number(tracer_vertex_t* vertex, long number);

/* What asynchronous calls were told. */
typedef struct {
  counter_t calls;
  counter_t number; /* 0 if there was no value */
  atomic_int status;
} answers_t;
void count_answer(void* answers, tracer_status_t status, const tracer_value_t* value);

#endif
