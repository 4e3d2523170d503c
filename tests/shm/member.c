/* A member of the domain, in the role that its arguments name. It fails by exiting with 1. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "pattern.h"

static tracer_node_t* node;

static void require(bool condition, const char* what) {
  if (condition) return;
  (void)fprintf(stderr, "member: %s; the last error is: %s\n", what, tracer_last_error());
  _exit(1);
}
#define MUST(call) require((call) >= 0, #call)

static tracer_vertex_t* open_vertex(const char* path) {
  const tracer_vertex_options_t options = {.size = sizeof options, .wait_ns = TRACER_FOREVER};
  tracer_vertex_t* vertex;
  MUST(tracer_vertex_open(node, path, &options, &vertex));
  return vertex;
}

static tracer_sub_t* subscribe(const char* path, uint32_t flags, tracer_sample_fn fn) {
  const tracer_sub_options_t options = {.size = sizeof options, .flags = flags};
  tracer_sub_t* sub;
  MUST(tracer_subscribe(node, path, &options, fn, NULL, &sub));
  return sub;
}

static tracer_sample_t take(tracer_sub_t* sub) {
  tracer_sample_t sample;
  size_t taken;
  MUST(tracer_take(sub, &sample, 1, &taken, TRACER_FOREVER));
  return sample;
}

static void say_ready(void) { require(write(STDOUT_FILENO, "!", 1) == 1, "saying so"); }

static void flood(unsigned seed) {
  tracer_vertex_t* vertex = open_vertex("/storm/victim");
  say_ready();
  for (uint64_t number = 1;; ++number) {
    MUST((number % 2 ? loan_pattern : publish_pattern)(vertex, random_size(&seed), number));
  }
}

/* It checks each value when it comes, and again after holding it for a while. */
static void hold(void) {
  tracer_sub_t* sub = subscribe("/storm", 0, NULL);
  tracer_sample_t held[16] = {0};
  say_ready();
  for (size_t at = 0;; at = (at + 1) % 16) {
    require(!held[at].value || is_intact(held[at].data, held[at].len), "a held value changed");
    tracer_samples_release(&held[at], 1);
    held[at] = take(sub);
    require(is_intact(held[at].data, held[at].len), "a value came damaged");
  }
}

/* Each frame starts with the place at which its publisher wrote it. */
static void watch(long frames) {
  tracer_sub_t* sub = subscribe("/camera", 0, NULL);
  for (long number = 1; number <= frames; ++number) {
    tracer_sample_t frame = take(sub);
    const place_t here = place_of(frame.data);
    const char* pattern = (const char*)frame.data + sizeof here;
    require(here.file != 0 && memcmp(frame.data, &here, sizeof here) == 0, "a frame was copied");
    require(is_intact(pattern, frame.len - sizeof here), "a frame came damaged");
    require(pattern_number(pattern) == (uint64_t)number, "a frame is missing");
    tracer_samples_release(&frame, 1);
  }
}

static _Atomic int downs;
static void count_down(void* ctx, tracer_status_t state) {
  (void)ctx;
  if (state == TRACER_LINK_DOWN) ++downs;
}

static struct rlimit usual_limit;
static void relent(void* ctx, int level, const char* message) {
  (void)ctx, (void)level;
  if (strstr(message, "out of descriptors")) MUST(setrlimit(RLIMIT_NOFILE, &usual_limit));
}

/* It may have no descriptor, not even its spare one, until the first chunk has broken its link. It
 * waits to be told of the gap. */
static void starve(void) {
  const tracer_sub_options_t options = {.size = sizeof options, .on_state = count_down};
  tracer_sub_t* sub;
  MUST(tracer_subscribe(node, "/camera", &options, NULL, NULL, &sub));
  MUST(getrlimit(RLIMIT_NOFILE, &usual_limit));
  MUST(setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, usual_limit.rlim_max}));
  say_ready();
  tracer_sample_t sample = take(sub);
  require(pattern_number(sample.data) == 2 && is_intact(sample.data, sample.len), "a wrong value");
  require(sample.flags == TRACER_SAMPLE_RESUMED && downs == 1, "a gap went unreported");
}

static void mingle(long crowd) {
  char path[32];
  (void)snprintf(path, sizeof path, "/crowd/%d", getpid());
  MUST(publish_pattern(open_vertex(path), 64, 1));
  tracer_sub_t* sub = subscribe("/crowd", TRACER_SUB_CURRENT, NULL);
  for (long heard = 0; heard < crowd; ++heard) take(sub);
  say_ready();
  pause();
}

int main(int argc, char** argv) {
  require(argc == 3, "usage: member ROLE NUMBER");
  const char* role = argv[1];
  const long number = strtol(argv[2], NULL, 10);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (strcmp(role, "stranger") == 0) MUST(setuid((uid_t)number));
  if (strcmp(role, "cramped") == 0) MUST(setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0}));
  MUST(tracer_node_open(&(tracer_node_options_t){sizeof(tracer_node_options_t), .log = relent},
                        &node));
  const tracer_status_t joined = tracer_join(node, NULL);
  if (strcmp(role, "stranger") == 0) _exit(joined == TRACER_SYSTEM ? 0 : 1);
  MUST(joined);

  if (strcmp(role, "flood") == 0 || strcmp(role, "cramped") == 0) flood((unsigned)number);
  if (strcmp(role, "hold") == 0) hold();
  if (strcmp(role, "watch") == 0) watch(number);
  if (strcmp(role, "starve") == 0) starve();
  if (strcmp(role, "mingle") == 0) mingle(number);
  MUST(tracer_node_close(node));
  _exit(0);
}
