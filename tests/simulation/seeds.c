/* Plays a range of seeds, or one with its trace. */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "world.h"

static char last_words[128];

static void say_seed(int signal_number) {
  (void)!write(STDOUT_FILENO, last_words, strlen(last_words));
  (void)signal(signal_number, SIG_DFL);
  (void)raise(signal_number);
}

/* So that a sanitizer's report, too, ends in the seed. */
const char* __asan_default_options(void) { return "abort_on_error=1"; }
const char* __ubsan_default_options(void) { return "abort_on_error=1"; }

int main(int argc, char** argv) {
  if (argc != 2 && argc != 3) {
    fprintf(stderr,
            "usage: %s FIRST COUNT   plays these seeds\n       %s SEED          traces one\n",
            argv[0], argv[0]);
    return 2;
  }
  const uint64_t first = strtoull(argv[1], NULL, 10);
  const uint64_t count = argc == 3 ? strtoull(argv[2], NULL, 10) : 1;
  setlinebuf(stdout);
  const int fatal[] = {SIGABRT, SIGSEGV, SIGBUS, SIGINT, SIGTERM, SIGVTALRM};
  for (int at = 0; at < COUNT(fatal); ++at) {
    struct sigaction present;
    sigaction(fatal[at], NULL, &present);
    if (present.sa_handler == SIG_DFL) (void)signal(fatal[at], say_seed);
  }

  uint64_t failures = 0;
  uint64_t values = 0;
  int64_t seconds = 0;
  for (uint64_t seed = first; seed - first < count; ++seed) {
    snprintf(last_words, sizeof last_words, "seed %" PRIu64 ": ended by a signal\n", seed);
    /* A run takes milliseconds, so this ends only one that hangs. */
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value = {.tv_sec = 10}}, NULL);
    play_seed(seed, argc == 2);
    values += (uint64_t)ledger.count;
    seconds += run.now / SECOND;
    if (!has_failed()) continue;
    ++failures;
    printf("seed %" PRIu64 ": %s\n", seed, run.broken_promise);
  }
  printf("%" PRIu64 " of %" PRIu64 " seeds failed, with %" PRIu64 " values in %" PRId64
         " simulated seconds\n",
         failures, count, values, seconds);
  if (failures != 0 && argc == 3) printf("For a trace: %s SEED\n", argv[0]);
  return failures != 0;
}
