/* Serves request.c through handlers until it is interrupted: a write adds to a total, and a read
 * gives it. */
#include "example.h"
/* The system's headers come after it. */
#include <signal.h>

/* Only peers call the handlers, and so only on the I/O thread. */
typedef struct {
  tracer_node_t* node;
  double total;
} adder_t;

static tracer_status_t add(void* ctx, tracer_span_t caller, const tracer_value_t* value) {
  (void)caller;
  adder_t* adder = ctx;
  const tracer_span_t bytes = tracer_value_bytes(value);
  double amount;
  if (bytes.len != sizeof amount) return TRACER_TYPE_MISMATCH; /* which the writer gets */
  memcpy(&amount, bytes.data, sizeof amount);
  adder->total += amount;
  return TRACER_OK;
}

static tracer_status_t tell(void* ctx, tracer_span_t caller, const tracer_value_t** out) {
  (void)caller;
  const adder_t* adder = ctx;
  return tracer_value_new(adder->node, &adder->total, sizeof adder->total, out);
}

int main(void) {
  sigset_t stop;
  sigemptyset(&stop);
  sigaddset(&stop, SIGINT);
  sigaddset(&stop, SIGTERM);
  sigprocmask(SIG_BLOCK, &stop, NULL);

  tracer_node_options_t options = TRACER_NODE_OPTIONS_INIT;
  options.name = "adder";
  adder_t adder = {NULL, 0};
  check(tracer_node_open(&options, &adder.node));
  tracer_vertex_t* total;
  check(tracer_vertex_open(adder.node, "/total", NULL, &total));
  tracer_handlers_t handlers = TRACER_HANDLERS_INIT;
  handlers.on_write = add;
  handlers.on_read = tell;
  check(tracer_set_handlers(total, &handlers, &adder));
  tracer_vertex_close(total); /* the handlers stay */
  check(tracer_join(adder.node, NULL));
  puts("serving /net/local/adder/total");
  fflush(stdout);

  int received;
  sigwait(&stop, &received);
  check(tracer_node_close(adder.node));
  return 0;
}
