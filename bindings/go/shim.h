/* tracer.h, reshaped for cgo. A goroutine may change threads between two calls, so each wrapper
 * sets the thread's cancel and fetches the thread's last error within the call that needs them.
 * Bytes cross as char*, and handles come back in the result, which spares cgo a pointer check and
 * an allocation. */
#ifndef TRACER_GO_SHIM_H
#define TRACER_GO_SHIM_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <tracer.h>

typedef struct {
  tracer_status_t status;
  void* out; /* on failure, a copy of the last error, to free; else the call's handle */
} go_result_t;

static inline go_result_t go_result(tracer_status_t status, const void* out) {
  return (go_result_t){status, status < 0 ? strdup(tracer_last_error()) : (void*)out};
}

#define GO_LIST(...) __VA_ARGS__

/* A wrapper whose `call` may set `out`, a pointer to `type`. */
#define GO_GET(name, type, parameters, call)  \
  static inline go_result_t name parameters { \
    type* out = NULL;                         \
    const tracer_status_t status = call;      \
    return go_result(status, out);            \
  }
#define GO_CALL(name, parameters, call) GO_GET(name, void, parameters, call)

/* The same for a call that may wait. Its first parameter is a cancel, or NULL. */
#define GO_WAIT_GET(name, type, parameters, call)                               \
  static inline go_result_t name(tracer_cancel_t* cancel, GO_LIST parameters) { \
    tracer_cancel_t* outer = cancel ? tracer_cancel_use(cancel) : NULL;         \
    type* out = NULL;                                                           \
    const tracer_status_t status = call;                                        \
    if (cancel) tracer_cancel_use(outer);                                       \
    return go_result(status, out);                                              \
  }
#define GO_WAIT(name, parameters, call) GO_WAIT_GET(name, void, parameters, call)

/* ---- Publishing without entering the gate, in seats.c --------------------------------------- */

enum { GO_GATE_CLOSED = 1, GO_USE_THE_GATE = INT32_MAX };

/* Call it once. The others may be used only if it is true. */
bool go_seats_open(void);
go_result_t go_publish_seated(int64_t* gate, uintptr_t handle, char* data, size_t len);
/* Whether a thread may still be publishing through a handle whose gate is closed. */
bool go_is_seated(tracer_vertex_t* vertex);

/* ---- Callbacks, in callbacks.c. Each `ctx` is a cgo.Handle ---------------------------------- */

bool go_in_callback(void);
void go_on_release(void* ctx);
void go_on_log(void* ctx, int level, const char* message);
void go_on_http(void* ctx, const tracer_http_request_t* request, tracer_http_response_t* response);
void go_on_name(void* ctx, const char* name);
void go_on_record(void* ctx, const tracer_record_t* record);
void go_on_reply(void* ctx, tracer_status_t status, const tracer_value_t* value);
void go_on_sample(void* ctx, const tracer_sample_t* sample);
void go_on_state(void* ctx, tracer_status_t state);
tracer_status_t go_on_admit(void* ctx, tracer_span_t caller, const tracer_value_t* value);
tracer_status_t go_on_write(void* ctx, tracer_span_t caller, const tracer_value_t* value);
tracer_status_t go_on_read(void* ctx, tracer_span_t caller, const tracer_value_t** out);
void go_on_field_write(void* ctx, tracer_span_t caller, const char* name,
                       const tracer_value_t* value);
tracer_status_t go_on_create(void* ctx, tracer_span_t caller, const char* name,
                             const tracer_value_t* spec);

/* What tracer_sample_t leaves to other calls. */
typedef struct {
  const char* path;
  uint8_t type;
  bool structured;
} go_detail_t;

static inline go_detail_t go_detail(const tracer_sample_t* sample) {
  /* With no data, it may be in parts, which tracer_value_tlv would gather. */
  const tracer_tlv_t tlv = sample->data || sample->len == 0
                               ? tracer_value_tlv(sample->value)
                               : (tracer_tlv_t){.type = tracer_value_type(sample->value)};
  return (go_detail_t){tracer_sample_path(sample), tlv.type, tlv.structured};
}

#endif
