#include "run.h"

#include <stdarg.h>
#include <stdio.h>

run_t run;

void start_run(uint64_t seed, bool traces) {
  run = (run_t){.now = SECOND, .dice = seed * UINT64_C(0xD1342543DE82EF95), .traces = traces};
}

/* SplitMix64, so that a seed means the same run with every C library. */
int64_t between(int64_t least, int64_t most) {
  uint64_t bits = run.dice += UINT64_C(0x9E3779B97F4A7C15);
  bits = (bits ^ (bits >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
  bits = (bits ^ (bits >> 27)) * UINT64_C(0x94D049BB133111EB);
  return least + (int64_t)((bits ^ (bits >> 31)) % (uint64_t)(most - least + 1));
}

void print_event(const char* pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  printf("%10.6f ", (double)run.now / SECOND);
  vprintf(pattern, arguments);
  putchar('\n');
  va_end(arguments);
}

void break_promise(const char* pattern, ...) {
  if (has_failed()) return;
  va_list arguments;
  va_start(arguments, pattern);
  vsnprintf(run.broken_promise, sizeof run.broken_promise, pattern, arguments);
  va_end(arguments);
  TRACE("BROKEN: %s", run.broken_promise);
}
