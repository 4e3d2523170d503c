/* Publishes each MESSAGE at PATH, once somebody on this machine subscribes to it. */
#include "example.h"

int main(int argc, char** argv) {
  if (argc < 3) die("usage: publish PATH MESSAGE...");
  tracer_node_t* node;
  check(tracer_node_open(NULL, &node));
  check(tracer_join(node, NULL));

  tracer_vertex_options_t options = TRACER_VERTEX_OPTIONS_INIT;
  options.wait_ns = TRACER_FOREVER; /* a slow subscriber holds us up, and misses nothing */
  tracer_vertex_t* vertex;
  check(tracer_vertex_open(node, argv[1], &options, &vertex));
  check(tracer_wait_subscribers(vertex, 1, TRACER_FOREVER));
  for (int i = 2; i < argc; ++i) check(tracer_publish(vertex, argv[i], strlen(argv[i])));

  tracer_vertex_close(vertex);
  check(tracer_node_close(node)); /* delivers what is queued, and fails if it could not */
  return 0;
}
