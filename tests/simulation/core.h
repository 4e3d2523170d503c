/* The core as a simulated node's application and link drivers use it. It has no clock or thread,
 * so nothing here waits. */
#pragma once

#include <stdbool.h>

#include "tracer.h"

#ifdef __cplusplus
extern "C" {
#endif

#define NEVER INT64_MAX

typedef struct core core_t;
typedef struct core_peer core_peer_t;
typedef struct core_link core_link_t;
typedef struct core_sub core_sub_t;

/* What the core asks of whoever drives it. */
typedef struct {
  int64_t service_at;
  uint64_t wake_ups; /* of the threads that are blocked in it */
} core_calls_t;

typedef struct {
  tracer_allocator_t allocator;
  size_t backlog;      /* 0 for the default */
  size_t node_backlog; /* the same */
  uint32_t salt;
} core_options_t;

const char* name_of(tracer_status_t status);

core_t* core_open(const core_options_t* options, core_calls_t* calls);
/* Its peers must have been unmounted, and its subscriptions ended. */
void core_close(core_t* core);
void core_service(core_t* core, int64_t now);
/* Names something that it still keeps for a subscription or a value; or NULL. */
const char* core_leftover(core_t* core);

/* One that `waits` fails with TRACER_WOULD_BLOCK while there is no room. */
tracer_status_t core_publish(core_t* core, const char* path, tracer_span_t value, bool waits);
tracer_status_t core_retire(core_t* core, const char* path);

typedef struct {
  tracer_status_t status; /* TRACER_WOULD_BLOCK until the flush is over */
  uint64_t failed_writes;
  bool needs_polling;
} core_flush_t;

/* Starts a flush, or goes on with the one under way. */
core_flush_t core_flush(core_t* core);

typedef struct {
  uint32_t flags; /* TRACER_SUB_* */
  bool pulls;
  size_t backlog;
  void (*on_sample)(void* ctx, const char* path, const tracer_sample_t* sample);
  void (*on_state)(void* ctx, tracer_status_t state);
  void* ctx;
} core_sub_options_t;

/* NULL without memory. */
core_sub_t* core_subscribe(core_t* core, const char* path, const core_sub_options_t* options);
void core_unsubscribe(core_sub_t* sub);
size_t core_queued(const core_sub_t* sub);
/* Calls `on_sample` with the oldest that is queued. */
void core_take(core_sub_t* sub);

typedef enum { READ, WRITE, AWAIT } operation_t;

typedef struct {
  operation_t operation;
  tracer_span_t value;
  int64_t now;
  int64_t deadline;
  void (*on_reply)(void* ctx, tracer_status_t status, tracer_span_t value);
  void* ctx;
} core_request_t;

tracer_status_t core_ask(core_t* core, const char* path, const core_request_t* request);

typedef enum { LISTENER, DIALLED, ACCEPTED } mount_kind_t;

typedef struct {
  mount_kind_t kind;
  bool may_write;
  bool lossy;
  size_t max_frame;
} core_mount_t;

/* NULL without memory. */
core_peer_t* core_mount(core_t* core, const char* path, const core_mount_t* mount);
void core_unmount(core_peer_t* peer);

typedef struct {
  size_t congested_at; /* bytes in its queue */
  void (*on_frame)(void* ctx, const char* description);
  void* ctx;
} core_link_options_t;

core_link_t* core_link_up(core_peer_t* peer, const core_link_options_t* options);
void core_link_down(core_link_t* link);
/* Why the node wants it closed; or NULL. */
const char* core_link_fault(const core_link_t* link);
/* What it has to send: frames, each after its length. On a lossy link, only the first. */
size_t core_link_pending(const core_link_t* link);
void core_link_drain(core_link_t* link, void* out, size_t size);
void core_link_confirm(core_link_t* link, size_t arrived);
void core_link_feed(core_link_t* link, tracer_span_t bytes, int64_t now);

#ifdef __cplusplus
}
#endif
