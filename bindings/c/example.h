/* What the examples share. Include it first: strict C99 hides POSIX otherwise. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#define _POSIX_C_SOURCE 200809L

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tracer.h>

static inline void die(const char* message) {
  fprintf(stderr, "%s\n", message);
  exit(1);
}

/* Only a negative status is a failure: TRACER_LAGGED, and descriptors, are not. */
static inline int check(int status) {
  if (status < 0) die(tracer_last_error());
  return status;
}

static inline void print_sample(const tracer_sample_t* sample) {
  if (sample->lost != 0) fprintf(stderr, "missed %llu values\n", (unsigned long long)sample->lost);
  printf("%s %.*s\n", tracer_sample_path(sample), (int)sample->len, (const char*)sample->data);
  fflush(stdout);
}

#endif
