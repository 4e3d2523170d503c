/* Members in processes of their own: the program that $MEMBER names. */
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capi/workers.h"
#include "pattern.h"

typedef struct {
  pid_t pid;
  int output;
} member_t;

/* `before` is a shell command that ends by running its arguments. */
static member_t launch_under(const char* before, const char* role, long number) {
  char argument[24];
  (void)snprintf(argument, sizeof argument, "%ld", number);
  const char* words[] = {"/bin/sh", "-c", before, "sh", getenv("MEMBER"), role, argument, NULL};
  char* const* command = (char* const*)(before ? words : words + 4);
  int output[2];
  assert_int_equal(pipe2(output, O_CLOEXEC), 0);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output[1], STDOUT_FILENO);
  member_t member = {.output = output[0]};
  assert_int_equal(posix_spawn(&member.pid, command[0], &actions, NULL, command, environ), 0);
  posix_spawn_file_actions_destroy(&actions);
  close(output[1]);
  return member;
}

static member_t launch(const char* role, long number) { return launch_under(NULL, role, number); }

static member_t ready(member_t member) {
  char said;
  assert_int_equal(read(member.output, &said, 1), 1);
  return member;
}

static int status_of(member_t member) {
  int status;
  assert_int_equal(waitpid(member.pid, &status, 0), member.pid);
  close(member.output);
  return status;
}

/* Asserts that it had not failed first. */
static void kill_member(member_t member) {
  kill(member.pid, SIGKILL);
  assert_int_equal(status_of(member), SIGKILL);
}

typedef struct {
  counter_t received;
  counter_t damaged;
  counter_t warnings;
} survey_t;

static void survey(void* ctx, const tracer_sample_t* sample) {
  survey_t* seen = ctx;
  ++seen->received;
  if (!is_intact(sample->data, sample->len)) ++seen->damaged;
}

static void note_transport(void* transport, const tracer_record_t* record) {
  if (record->kind == TRACER_RECORD_LINK && strstr(record->path, "/net/local/")) {
    (void)snprintf(transport, 8, "%s", record->transport[0] ? record->transport : "none");
  }
}

/* Of the node's one member; "" if it has none. */
static const char* transport_of(tracer_node_t* node) {
  static char transport[8];
  transport[0] = 0;
  OK(tracer_inspect(node, "/", TRACER_RECORD_LINK, 0, note_transport, transport));
  return transport;
}

RULE(a_value_from_a_killed_publisher_stays_readable) {
  tracer_node_t* node = open_member("reader");
  tracer_sub_t* sub = subscribe(node, "/storm", NULL, NULL, NULL);
  const member_t victim = launch("flood", 1);
  tracer_sample_t held = {0};
  for (size_t taken; held.len < 64 * KIB;) {
    tracer_samples_release(&held, 1);
    OK(tracer_take(sub, &held, 1, &taken, PATIENCE));
  }
  kill_member(victim);
  tracer_unsubscribe(disown(sub));
  EVENTUALLY(strcmp(transport_of(node), "") == 0);
  assert_true(is_intact(held.data, held.len));
  tracer_samples_release(&held, 1);
  EVENTUALLY(count_mappings("memfd:tracer") == 0);
}

static atomic_bool storm_is_over;

static tracer_status_t publish_in_storm(void* vertex) {
  unsigned seed = 2;
  for (uint64_t number = 1; !storm_is_over; ++number) {
    const tracer_status_t status = loan_pattern(vertex, random_size(&seed), number);
    if (status != TRACER_OK) return status;
    usleep(20);
  }
  return tracer_publish(vertex, "12345678", 8);
}

static uint64_t structure_blocks(tracer_node_t* node) {
  tracer_memory_t memory;
  OK(tracer_node_memory(node, TRACER_POOL_STRUCTURE, &memory));
  return memory.blocks;
}

RULE(killing_members_harms_nobody_and_leaves_nothing) {
  enum { CACHED_KIB = 6 * 1024 };
  tracer_node_t* node = open_member("survivor");
  survey_t* seen = NEW(survey_t);
  subscribe(node, "/storm/victim", NULL, survey, seen);
  tracer_vertex_t* vertex = open_vertex(node, "/storm/survivor", PATIENCE);
  const long descriptors = count_descriptors();
  const long shared = memory_kib(getpid(), "RssShmem:");
  const long heap = heap_kib();
  /* The heap includes the block cache, which would hide a small leak. This node counts exactly. */
  tracer_node_t* witness = open_node(NODE_OPTIONS(.name = "witness", .value_memory = SIZE_MAX));
  OK(tracer_join(witness, NULL));
  OK(tracer_flush(witness, PATIENCE));
  const uint64_t blocks = structure_blocks(witness);

  const member_t bystander = ready(launch("hold", 0));
  thread_t* thread = start(publish_in_storm, vertex);
  unsigned seed = 3;
  member_t victims[] = {launch("flood", 0), launch("hold", 0)};
  for (long round = 0; round < KILLS; ++round) {
    const int which = rand_r(&seed) % 2;
    kill_member(victims[which]);
    victims[which] = launch(which == 0 ? "flood" : "hold", round);
    /* Some die while they join, and the rest in mid-stream. */
    if (round % 4 != 0) ready(victims[which]);
    usleep((unsigned)rand_r(&seed) % 4000);
  }
  kill_member(victims[0]);
  kill_member(victims[1]);
  storm_is_over = true;
  OK(finish(thread));
  kill_member(bystander);

  assert_true(seen->received > KILLS);
  assert_int_equal(seen->damaged, 0);
  EVENTUALLY(structure_blocks(witness) <= blocks);
  OK(tracer_node_close(disown(witness)));
  EVENTUALLY(count_mappings("memfd:tracer") == 0 && count_descriptors() == descriptors);
  /* A mapping leaves the list before its pages are counted out. */
  EVENTUALLY(memory_kib(getpid(), "RssShmem:") == shared);
  assert_in_range(heap_kib(), 1, heap + CACHED_KIB);
  print_message("%d kills, %ld values; the heap went from %ld KiB to %ld\n", KILLS,
                (long)seen->received, heap, heap_kib());
}

static void film(tracer_vertex_t* camera, size_t viewers, long frames) {
  enum { FRAME = 6000000, PERIOD_US = 16667 };
  OK(tracer_wait_subscribers(camera, viewers, PATIENCE));
  const int64_t first = now();
  for (long number = 1; number <= frames; ++number) {
    tracer_loan_t* loan;
    tracer_mut_span_t span;
    OK(tracer_loan(camera, FRAME, &loan, &span));
    const place_t here = place_of(span.data);
    memcpy(span.data, &here, sizeof here);
    fill_pattern((char*)span.data + sizeof here, FRAME - sizeof here, (uint64_t)number);
    OK(tracer_loan_publish(&loan, FRAME));
    const int64_t early_us = (number * PERIOD_US) - ((now() - first) / 1000);
    if (early_us > 0) usleep((unsigned)early_us);
    /* A slow machine lowers the rate, where it would otherwise fill the backlogs. */
    if (number % 4 == 0) OK(tracer_flush(rig.source, PATIENCE));
  }
}

RULE(four_processes_read_each_frame_where_it_was_written) {
  rig.source = open_member("camera");
  member_t viewers[4];
  for (size_t at = 0; at < COUNT(viewers); ++at) viewers[at] = launch("watch", FRAMES);
  film(open_vertex(rig.source, "/camera", PATIENCE), COUNT(viewers), FRAMES);
  for (size_t at = 0; at < COUNT(viewers); ++at) assert_int_equal(status_of(viewers[at]), 0);
}

RULE(namespaces_and_a_tiny_dev_shm_make_no_difference) {
  rig.source = open_member("camera");
  const member_t viewer = launch_under(
      "exec unshare --map-current-user --keep-caps --net --ipc --pid --kill-child --mount-proc "
      "sh -c 'mount -t tmpfs -o size=1m tmpfs /dev/shm && exec \"$@\"' sh \"$@\"",
      "watch", 3);
  film(open_vertex(rig.source, "/camera", PATIENCE), 1, 3);
  assert_int_equal(status_of(viewer), 0);
}

RULE(another_user_cannot_join) {
  if (geteuid() != 0) skip();
  open_member("owner");
  assert_int_equal(chmod(rig.directory, 0755), 0);
  assert_int_equal(status_of(launch("stranger", 65534)), 0);
}

static void note_warning(void* ctx, int level, const char* message) {
  if (level == TRACER_LOG_WARNING && strstr(message, "for want of shared memory")) {
    ++((survey_t*)ctx)->warnings;
  }
}

RULE(without_shared_memory_a_link_stays_on_its_socket_and_says_so) {
  survey_t* seen = NEW(survey_t);
  tracer_node_t* node = open_node(NODE_OPTIONS(.log = note_warning, .log_ctx = seen));
  OK(tracer_join(node, NULL));
  subscribe(node, "/storm", NULL, survey, seen);
  const member_t cramped = launch("cramped", 1);
  EVENTUALLY(seen->received > 100);
  assert_string_equal(transport_of(node), "unix");
  kill_member(cramped);

  const member_t ordinary = ready(launch("hold", 0));
  EVENTUALLY(strcmp(transport_of(node), "shm") == 0);
  kill_member(ordinary);
  assert_int_equal(seen->warnings, 1);
  assert_int_equal(seen->damaged, 0);
}

RULE(a_link_that_breaks_between_live_members_is_reported_at_both_ends) {
  if (SANITIZED) skip(); /* their runtimes need descriptors of their own */
  tracer_node_t* node = open_member("camera");
  tracer_vertex_t* camera = open_vertex(node, "/camera", PATIENCE);
  const member_t starved = ready(launch("starve", 0));
  OK(tracer_wait_subscribers(camera, 1, PATIENCE));
  OK(loan_pattern(camera, 8 * KIB, 1));
  REFUSED(TRACER_LINK_DOWN, "may not have arrived", tracer_flush(node, PATIENCE));
  OK(loan_pattern(camera, 8 * KIB, 2));
  assert_int_equal(status_of(starved), 0);
}

RULE(a_crowd_all_hear_each_other_and_idle_in_little_memory) {
  enum { CROWD = 50, MOST_KIB = 10 * 1024 };
  if (SANITIZED) skip();
  const int64_t began = now();
  member_t crowd[CROWD];
  for (size_t at = 0; at < CROWD; ++at) crowd[at] = launch("mingle", CROWD);
  for (size_t at = 0; at < CROWD; ++at) ready(crowd[at]);
  const int64_t took = now() - began;
  long most = 0;
  for (size_t at = 0; at < CROWD; ++at) {
    const long kib = memory_kib(crowd[at].pid, "VmRSS:");
    most = kib > most ? kib : most;
  }
  for (size_t at = 0; at < CROWD; ++at) kill_member(crowd[at]);
  print_message("started in %ld ms, with at most %ld KiB each\n", (long)(took / 1000000), most);
  assert_in_range(most, 1, MOST_KIB);
}

RUN(TEST(a_value_from_a_killed_publisher_stays_readable),
    TEST(killing_members_harms_nobody_and_leaves_nothing),
    TEST(four_processes_read_each_frame_where_it_was_written),
    TEST(namespaces_and_a_tiny_dev_shm_make_no_difference), TEST(another_user_cannot_join),
    TEST(without_shared_memory_a_link_stays_on_its_socket_and_says_so),
    TEST(a_link_that_breaks_between_live_members_is_reported_at_both_ends),
    TEST(a_crowd_all_hear_each_other_and_idle_in_little_memory))
