#include "meddler.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static atomic_long offset;
static _Thread_local timer_t timer;
static _Thread_local volatile long signals;

void step_clock(long seconds) { offset = seconds; }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved
int clock_gettime(clockid_t clock, struct timespec* time) {
  const int result = (int)syscall(SYS_clock_gettime, clock, time);
  if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE) time->tv_sec += offset;
  return result;
}

int gettimeofday(struct timeval* time, void* zone) {
  const int result = (int)syscall(SYS_gettimeofday, time, zone);
  time->tv_sec += offset;
  return result;
}

time_t time(time_t* out) {
  struct timespec wall;
  clock_gettime(CLOCK_REALTIME, &wall);
  if (out) *out = wall.tv_sec;
  return wall.tv_sec;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

static void on_signal(int number, siginfo_t* info, void* context) {
  (void)number, (void)context;
  signals = signals + 1;
  if (info->si_value.sival_int) offset = offset > 0 ? -5 * YEAR : 5 * YEAR;
}

void start_storm(bool lurches) {
  const struct timespec period = {.tv_nsec = 500000};
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGUSR1};
  event.sigev_value.sival_int = lurches;
  event._sigev_un._tid = gettid();
  signals = 0;
  if (sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO},
                NULL) != 0 ||
      timer_create(CLOCK_MONOTONIC, &event, &timer) != 0 ||
      timer_settime(timer, 0, &(struct itimerspec){period, period}, NULL) != 0) {
    abort();
  }
}

long end_storm(void) {
  timer_delete(timer);
  offset = 0;
  return signals;
}

__attribute__((constructor)) static void meddle_if_asked(void) {
  const char* with = getenv("MEDDLE");
  if (with) start_storm(strcmp(with, "clock") == 0);
}
