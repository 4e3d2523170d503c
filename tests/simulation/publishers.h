/* Publishers and flushes, and the promises made about writes under a mount. */
#pragma once

#include "ledger.h"

typedef struct {
  const route_t* route;
  int vertex; /* NONE for a random one each time */
  int count;
  size_t least_size;
  size_t most_size;
  bool waits;
  int64_t pause; /* after each value */
} burst_t;

void reset_publishers(void);
/* Starts a thread that publishes the burst, if there are not too many. */
void publish(burst_t burst);
/* Starts a thread that flushes, unless the node has one. */
void flush(const node_t* node);
bool is_flushing(const node_t* node);
/* Lets the threads that are not blocked go on, and returns when one next wants to. */
int64_t run_publishers(void);
void kill_publishers(const node_t* node);

/* A write under a mount has just been stored. */
void check_write(const value_t* value);
/* Once the network has healed and settled. */
void check_nobody_is_blocked(void);
/* Then writes once more to each path that a node has written, to tell its subscribers of losses. */
void write_down_every_lane(void);
/* Then, once each node has flushed. */
void check_failed_writes_were_reported(void);
