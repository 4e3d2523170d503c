#include "ledger.h"

#include <stdio.h>
#include <string.h>

#include "publishers.h"

const char* const vertex_paths[VERTICES] = {"/t/a", "/t/b", "/t/b/c", "/u"};

ledger_t ledger;

void reset_ledger(void) {
  ledger.count = 0;
  ledger.progress_at = 0;
  for (int node = 0; node < MAX_NODES; ++node) ledger.logs[node].count = 0;
}

/* A value is its number, and then a stretch of noise that the number chooses. */
static const char* noise_of(int number) {
  enum { OFFSETS = 251 };
  static char noise[MAX_VALUE_BYTES + OFFSETS];
  if (noise[1] == 0) {
    for (size_t at = 0; at < sizeof noise; ++at) noise[at] = (char)((at * 2654435761U) >> 11);
  }
  return noise + number % OFFSETS;
}

int draft_value(const route_t* route, int vertex, size_t size, tracer_span_t* bytes) {
  static char draft[MAX_VALUE_BYTES];
  const int number = ledger.count++;
  ledger.values[number] = (value_t){
      .route = route, .vertex = vertex, .size = size, .published_at = run.now, .position = NONE};
  memcpy(draft, &number, sizeof number);
  memcpy(draft + sizeof number, noise_of(number), size - sizeof number);
  *bytes = (tracer_span_t){draft, size};
  return number;
}

void withdraw_value(void) {
  PROMISE(ledger.values[--ledger.count].position == NONE, "a publish that failed was stored");
}

static value_t* identify(tracer_span_t bytes) {
  int number = NONE;
  if (bytes.len >= sizeof number) memcpy(&number, bytes.data, sizeof number);
  if (number >= 0 && number < ledger.count && bytes.len == ledger.values[number].size &&
      memcmp((const char*)bytes.data + sizeof number, noise_of(number),
             bytes.len - sizeof number) == 0) {
    ledger.progress_at = run.now;
    return &ledger.values[number];
  }
  break_promise("%zu bytes arrived that nobody published", bytes.len);
  return NULL;
}

const value_t* recognise(tracer_span_t bytes) {
  const value_t* value = identify(bytes);
  if (!value || value->position != NONE) return value;
  break_promise("value %d arrived without having been stored", number_of(value));
  return NULL;
}

static void on_stored(void* ctx, const char* path, const tracer_sample_t* sample) {
  const node_t* node = ctx;
  value_t* value = identify((tracer_span_t){sample->data, sample->len});
  if (!value) return;
  const int number = number_of(value);
  TRACE("node %d stores value %d at %s, after %d lost", node->id, number,
        vertex_paths[value->vertex], (int)sample->lost);
  PROMISE(value->position == NONE, "value %d was stored twice", number);
  PROMISE(value->route->to == node && (!path || strcmp(path, vertex_paths[value->vertex]) == 0),
          "value %d was stored in the wrong place", number);
  if (has_failed()) return;
  log_t* log = log_of(node);
  value->position = log->current[value->vertex] = log->count;
  value->stored_at = run.now;
  value->lost_before = sample->lost;
  log->values[log->count++] = number;
  if (value->route->hops != 0 && !value->is_request) check_write(value);
}

/* A subscription to the root also lets peers' writes create the vertices. */
void watch(const node_t* node) {
  log_t* log = log_of(node);
  for (int vertex = 0; vertex < VERTICES; ++vertex) log->current[vertex] = NONE;
  log->witness = core_subscribe(node->core, "/",
                                &(core_sub_options_t){.on_sample = on_stored, .ctx = (void*)node});
}

void unwatch(const node_t* node) { core_unsubscribe(log_of(node)->witness); }

void retire(const node_t* node, const char* path) {
  if (core_retire(node->core, path) != TRACER_OK) return;
  TRACE("node %d retires %s", node->id, path);
  for (int vertex = 0; vertex < VERTICES; ++vertex) {
    if (covers(path, vertex)) log_of(node)->current[vertex] = NONE;
  }
}

bool covers(const char* path, int vertex) {
  return strncmp(vertex_paths[vertex], path, strlen(path)) == 0;
}

const char* over(const route_t* route, const char* path) {
  static char whole[32];
  strcpy(stpcpy(whole, route->prefix), path);
  return whole;
}
