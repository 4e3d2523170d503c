/* Has reply.c add NUMBER to its total, and prints the result. */
#include "example.h"

#define SECOND INT64_C(1000000000)

int main(int argc, char** argv) {
  char* end = NULL;
  double number = argc == 2 ? strtod(argv[1], &end) : 0;
  if (!end || end == argv[1] || *end != 0) die("usage: request NUMBER");
  tracer_node_t* node;
  tracer_vertex_t* total;
  check(tracer_node_open(NULL, &node));
  check(tracer_join(node, NULL));
  check(tracer_vertex_open(node, "/net/local/adder/total", NULL, &total));

  /* Unlike a publish, a write waits for the handler's verdict. */
  check(tracer_write(total, &number, sizeof number, 5 * SECOND));
  const tracer_value_t* reply;
  check(tracer_read(total, 5 * SECOND, &reply));
  const tracer_span_t bytes = tracer_value_bytes(reply);
  if (bytes.len != sizeof number) die("the reply is not a number");
  memcpy(&number, bytes.data, sizeof number);
  printf("%g\n", number);

  tracer_value_release(reply);
  tracer_vertex_close(total);
  check(tracer_node_close(node));
  return 0;
}
