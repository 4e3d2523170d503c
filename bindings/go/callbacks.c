/* What the library calls. Each passes on to a function that Go exports. */
#include "_cgo_export.h"
#include "shim.h"

static __thread unsigned depth;

bool go_in_callback(void) { return depth != 0; }

static tracer_status_t leave(tracer_status_t status) {
  --depth;
  return status;
}

#define ANSWER(call) (++depth, leave(call))
#define TELL(call) ANSWER((call, TRACER_OK))

void go_on_release(void* ctx) { TELL(tracerGoRelease((uintptr_t)ctx)); }

void go_on_log(void* ctx, int level, const char* message) {
  TELL(tracerGoLog((uintptr_t)ctx, level, (char*)message));
}

void go_on_http(void* ctx, const tracer_http_request_t* request, tracer_http_response_t* response) {
  TELL(tracerGoHTTP((uintptr_t)ctx, (tracer_http_request_t*)request, response));
}

void go_on_name(void* ctx, const char* name) { TELL(tracerGoName((uintptr_t)ctx, (char*)name)); }

void go_on_record(void* ctx, const tracer_record_t* record) {
  TELL(tracerGoRecord((uintptr_t)ctx, (tracer_record_t*)record));
}

void go_on_reply(void* ctx, tracer_status_t status, const tracer_value_t* value) {
  TELL(tracerGoReply((uintptr_t)ctx, go_result(status, value)));
}

void go_on_sample(void* ctx, const tracer_sample_t* sample) {
  TELL(tracerGoSample((uintptr_t)ctx, (tracer_sample_t*)sample, go_detail(sample)));
}

void go_on_state(void* ctx, tracer_status_t state) { TELL(tracerGoState((uintptr_t)ctx, state)); }

tracer_status_t go_on_admit(void* ctx, tracer_span_t caller, const tracer_value_t* value) {
  return ANSWER(tracerGoAdmit((uintptr_t)ctx, caller, (tracer_value_t*)value));
}

tracer_status_t go_on_write(void* ctx, tracer_span_t caller, const tracer_value_t* value) {
  return ANSWER(tracerGoWrite((uintptr_t)ctx, caller, (tracer_value_t*)value));
}

tracer_status_t go_on_read(void* ctx, tracer_span_t caller, const tracer_value_t** out) {
  return ANSWER(tracerGoRead((uintptr_t)ctx, caller, (tracer_value_t**)out));
}

void go_on_field_write(void* ctx, tracer_span_t caller, const char* name,
                       const tracer_value_t* value) {
  TELL(tracerGoFieldWrite((uintptr_t)ctx, caller, (char*)name, (tracer_value_t*)value));
}

tracer_status_t go_on_create(void* ctx, tracer_span_t caller, const char* name,
                             const tracer_value_t* spec) {
  return ANSWER(tracerGoCreate((uintptr_t)ctx, caller, (char*)name, (tracer_value_t*)spec));
}
