/* The model: every value that was published, and the order in which each node stored them. */
#pragma once

#include "network.h"

enum { VERTICES = 4, MAX_VALUES = 1 << 15, NONE = -1 };
/* Every link carries a small value. */
enum { SMALL_VALUE = 1000, MAX_VALUE_BYTES = 400 << 10 };

extern const char* const vertex_paths[VERTICES];

typedef struct {
  const route_t* route; /* from its publisher */
  int vertex;
  size_t size;
  bool waits;
  bool is_request;
  tracer_status_t status; /* of its publish */
  int64_t published_at;

  /* Once it is stored. */
  int position; /* in its node's log, or NONE */
  int64_t stored_at;
  uint64_t lost_before; /* writes, as its node's subscribers are told */
} value_t;

typedef struct {
  int values[MAX_VALUES];
  int count;
  int current[VERTICES]; /* positions, or NONE */
  core_sub_t* witness;
} log_t;

typedef struct {
  value_t values[MAX_VALUES];
  int count;
  log_t logs[MAX_NODES];
  int64_t progress_at; /* when a value last moved */
} ledger_t;

extern ledger_t ledger;

void reset_ledger(void);
/* Records what a node stores, from its start until it halts. */
void watch(const node_t* node);
void unwatch(const node_t* node);
void retire(const node_t* node, const char* path);

/* A new value's number, and its bytes, which last until the next call. */
int draft_value(const route_t* route, int vertex, size_t size, tracer_span_t* bytes);
/* Forgets the newest, which was not published. */
void withdraw_value(void);
/* The stored value with these very bytes. Anything else breaks a promise, and is NULL. */
const value_t* recognise(tracer_span_t bytes);

static inline int number_of(const value_t* value) { return (int)(value - ledger.values); }
static inline log_t* log_of(const node_t* node) { return &ledger.logs[node->id]; }
static inline const value_t* logged(const log_t* log, int position) {
  return &ledger.values[log->values[position]];
}

bool covers(const char* path, int vertex);
/* `path` as the route's first node knows it, until the next call. */
const char* over(const route_t* route, const char* path);
