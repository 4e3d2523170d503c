/* Prints COUNT values published at or below PATH, from a callback. */
#include "example.h"
/* The system's headers come after it. */
#include <semaphore.h>

typedef struct {
  long left;
  sem_t finished;
} progress_t;

/* This node publishes nothing itself, so every call is on its I/O thread. */
static void on_sample(void* ctx, const tracer_sample_t* sample) {
  progress_t* progress = ctx;
  if (progress->left == 0) return;
  print_sample(sample);
  if (--progress->left == 0) sem_post(&progress->finished);
}

int main(int argc, char** argv) {
  progress_t progress = {.left = argc == 3 ? strtol(argv[2], NULL, 10) : 0};
  if (progress.left <= 0) die("usage: subscribe PATH COUNT");
  sem_init(&progress.finished, 0, 0);
  tracer_node_t* node;
  tracer_sub_t* sub;
  check(tracer_node_open(NULL, &node));
  check(tracer_join(node, NULL));
  check(tracer_subscribe(node, argv[1], NULL, on_sample, &progress, &sub));

  while (sem_wait(&progress.finished) != 0) continue;
  tracer_unsubscribe(sub); /* waits for a running callback, so `progress` may now go */
  check(tracer_node_close(node));
  return 0;
}
