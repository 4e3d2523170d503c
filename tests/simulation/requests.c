#include "requests.h"

enum { MAX_REQUESTS = 512 };

typedef struct {
  const route_t* route;
  operation_t operation;
  int vertex;
  int value; /* a write's */
  int64_t asked_at;
  int64_t deadline;
  int oldest_position; /* that it may be answered with */
  tracer_status_t status;
} request_t;

static request_t requests[MAX_REQUESTS];
static int request_count;

#define OWED(request, holds, pattern, ...) \
  PROMISE(holds, "request %d " pattern, (int)((request) - requests), ##__VA_ARGS__)

void reset_requests(void) { request_count = 0; }

static bool has_ended(const request_t* request) { return request->status != TRACER_WOULD_BLOCK; }

static bool is_excused(const request_t* request, tracer_status_t status) {
  const unsigned found = troubles(request->route, request->asked_at);
  switch (status) {
    case TRACER_TIMEOUT:
      return run.now >= request->deadline && (found != 0 || request->operation == AWAIT ||
                                              request->deadline - request->asked_at < SECOND);
    case TRACER_LINK_DOWN:
      return (found & (BROKEN | DOWN)) != 0;
    case TRACER_BACKPRESSURE:
      /* No memory, a link's queue that is too long, or a value that is too large for the way back.
       */
      return (found & EXHAUSTED) != 0 || request->operation == WRITE ||
             !carries(request->route, MAX_VALUE_BYTES);
    case TRACER_NOT_FOUND:
      return request->operation != WRITE;
    default:
      return false;
  }
}

static void check_result(const request_t* request, tracer_span_t bytes) {
  if (request->operation == WRITE) {
    OWED(request, ledger.values[request->value].position != NONE, "succeeded, but stored nothing");
    return;
  }
  const value_t* value = recognise(bytes);
  if (!value) return;
  OWED(request, value->route->to == request->route->to && value->vertex == request->vertex,
       "got another vertex's value, %d", number_of(value));
  OWED(request, value->position >= request->oldest_position, "got the old value %d",
       number_of(value));
}

static void on_reply(void* ctx, tracer_status_t status, tracer_span_t bytes) {
  request_t* request = ctx;
  TRACE("request %d ends: %s", (int)(request - requests), name_of(status));
  OWED(request, !has_ended(request), "ended twice");
  OWED(request, run.now - 2 * MS <= later(request->deadline, request->route->from->stopped_until),
       "ended long after its deadline");
  request->status = status;
  if (status == TRACER_OK) {
    check_result(request, bytes);
  } else {
    OWED(request, is_excused(request, status), "failed with %s for no reason", name_of(status));
  }
}

const tracer_status_t* ask(const route_t* route, operation_t operation, int vertex,
                           int64_t timeout) {
  /* Only UDP's numbering keeps a repeated request from being served twice. */
  if (request_count == MAX_REQUESTS || (operation == WRITE && route->links[0]->medium == SHUFFLED))
    return NULL;
  const log_t* log = log_of(route->to);
  request_t* request = &requests[request_count++];
  *request = (request_t){.route = route,
                         .operation = operation,
                         .vertex = vertex,
                         .status = TRACER_WOULD_BLOCK,
                         .asked_at = run.now,
                         .deadline = timeout == NEVER ? NEVER : run.now + timeout,
                         .oldest_position = operation == READ && log->current[vertex] != NONE
                                                ? log->current[vertex]
                                                : log->count};
  core_request_t question = {operation, {NULL, 0}, run.now, request->deadline, on_reply, request};
  if (operation == WRITE) {
    request->value = draft_value(route, vertex, (size_t)between(4, SMALL_VALUE), &question.value);
    ledger.values[request->value].is_request = true;
  }
  const char* path = over(route, vertex_paths[vertex]);
  TRACE("request %d on node %d: %s %s", (int)(request - requests), route->from->id,
        (const char*[]){"read", "write", "await"}[operation], path);
  const tracer_status_t status = core_ask(route->from->core, path, &question);
  if (status != TRACER_OK) on_reply(request, status, question.value);
  return &request->status;
}

/* An await with no deadline is at the mercy of a lost datagram. */
void check_requests_were_answered(void) {
  for (const request_t* request = requests; request < requests + request_count; ++request) {
    const bool may_hang =
        request->deadline == NEVER && (troubles(request->route, request->asked_at) & DROPPED) != 0;
    OWED(request, has_ended(request) || may_hang, "is never answered");
  }
}

void check_requests_have_ended(void) {
  for (const request_t* request = requests; request < requests + request_count; ++request)
    OWED(request, has_ended(request), "never ended");
}
