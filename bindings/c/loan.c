/* Writes COUNT frames straight into the library's memory, and publishes them without a copy. */
#include "example.h"

#define LARGEST_FRAME (1 << 20)

/* Stands in for a camera, which says afterwards how much it wrote. */
static size_t capture(void* into, size_t capacity, long number) {
  return (size_t)snprintf(into, capacity, "frame %ld", number);
}

int main(int argc, char** argv) {
  const long count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
  if (count <= 0) die("usage: loan PATH COUNT");
  tracer_node_t* node;
  tracer_vertex_t* camera;
  check(tracer_node_open(NULL, &node));
  check(tracer_join(node, NULL));
  check(tracer_vertex_open(node, argv[1], NULL, &camera));
  check(tracer_wait_subscribers(camera, 1, TRACER_FOREVER));

  for (long number = 1; number <= count; ++number) {
    tracer_loan_t* loan;
    tracer_mut_span_t span;
    check(tracer_loan(camera, LARGEST_FRAME, &loan, &span));
    const size_t len = capture(span.data, span.len, number);
    if (check(tracer_loan_publish(&loan, len)) == TRACER_LAGGED) {
      fprintf(stderr, "a subscriber missed frame %ld\n", number);
    }
  }
  tracer_vertex_close(camera);
  check(tracer_node_close(node));
  return 0;
}
