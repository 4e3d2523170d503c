/* Prints COUNT values published at or below PATH, waiting for them with poll(). */
#include "example.h"
/* The system's headers come after it. */
#include <errno.h>
#include <poll.h>

#define BATCH 64

int main(int argc, char** argv) {
  long left = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
  if (left <= 0) die("usage: pull PATH COUNT");
  tracer_node_t* node;
  tracer_sub_t* sub;
  check(tracer_node_open(NULL, &node));
  check(tracer_join(node, NULL));
  check(tracer_subscribe(node, argv[1], NULL, NULL, NULL, &sub));

  /* The application's other descriptors go beside this one. */
  struct pollfd fds[] = {{.fd = check(tracer_sub_fd(sub)), .events = POLLIN}};
  while (left > 0) {
    if (poll(fds, 1, -1) < 0 && errno != EINTR) die(strerror(errno));
    tracer_sample_t samples[BATCH];
    size_t taken;
    const size_t max = left < BATCH ? (size_t)left : BATCH;
    const tracer_status_t status = tracer_take(sub, samples, max, &taken, 0);
    if (status != TRACER_TIMEOUT) check(status);
    for (size_t i = 0; i < taken; ++i) print_sample(&samples[i]);
    tracer_samples_release(samples, taken);
    left -= (long)taken;
  }
  tracer_unsubscribe(sub);
  check(tracer_node_close(node));
  return 0;
}
