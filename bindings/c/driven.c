/* Prints COUNT values published at or below PATH with no thread but its own, by driving the node
 * from the application's loop. */
#include "example.h"
/* The system's headers come after it. */
#include <errno.h>
#include <poll.h>

/* Runs inside tracer_node_poll, so it needs no lock. */
static void on_sample(void* ctx, const tracer_sample_t* sample) {
  long* left = ctx;
  if ((*left)-- > 0) print_sample(sample);
}

int main(int argc, char** argv) {
  long left = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
  if (left <= 0) die("usage: driven PATH COUNT");
  tracer_node_options_t options = TRACER_NODE_OPTIONS_INIT;
  options.flags = TRACER_NODE_DRIVEN;
  tracer_node_t* node;
  tracer_sub_t* sub;
  check(tracer_node_open(&options, &node));
  check(tracer_join(node, NULL)); /* before the first poll, after which this thread cannot wait */
  check(tracer_subscribe(node, argv[1], NULL, on_sample, &left, &sub));

  /* The descriptor covers the node's timers, so the loop needs no timeout. */
  struct pollfd fds[] = {{.fd = check(tracer_node_fd(node)), .events = POLLIN}};
  while (left > 0) {
    if (poll(fds, 1, -1) < 0 && errno != EINTR) die(strerror(errno));
    const tracer_status_t status = tracer_node_poll(node, 0);
    if (status != TRACER_TIMEOUT) check(status);
  }
  tracer_unsubscribe(sub);
  check(tracer_node_close(node));
  return 0;
}
