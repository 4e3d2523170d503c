/* Forking, and the descriptors and threads that a node holds. */
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "numbers.h"

/* Runs `child`, which must not assert, in a forked process. It returns 0, or a line number. */
static void assert_in_child(int (*child)(void*), void* ctx) {
  const pid_t pid = fork();
  if (pid == 0) {
    alarm(2 * PATIENCE / 1000000000);
    const int line = child(ctx);
    if (line != 0) (void)fprintf(stderr, "the child failed at line %d\n", line);
    _exit(line != 0);
  }
  int status = -1;
  assert_int_equal(waitpid(pid, &status, 0), pid);
  assert_int_equal(status, 0);
}
#define CHECK(condition) \
  if (!(condition)) return __LINE__

typedef struct {
  tracer_vertex_t* vertex;
  tracer_sub_t* sub;
  tally_t tally;
} heirloom_t;

static int use_inherited_handles(void* ctx) {
  heirloom_t* heirloom = ctx;
  CHECK(put(heirloom->vertex, -1) == TRACER_CLOSED);
  CHECK(strstr(tracer_last_error(), "parent"));
  CHECK(stored(heirloom->vertex) == TRACER_CLOSED);
  CHECK(try_take(heirloom->sub, TRACER_FOREVER) == TRACER_CLOSED);
  CHECK(tracer_flush(rig.source, TRACER_FOREVER) == TRACER_CLOSED);
  tracer_unsubscribe(heirloom->sub);
  tracer_vertex_close(heirloom->vertex);
  tracer_node_shutdown(rig.sink);
  CHECK(tracer_node_close(rig.sink) == TRACER_CLOSED);
  CHECK(tracer_node_close(rig.source) == TRACER_CLOSED);
  CHECK(heirloom->tally.released == 0);

  tracer_node_t* node = NULL;
  tracer_vertex_t* vertex = NULL;
  CHECK(tracer_node_open(NULL, &node) == TRACER_OK);
  CHECK(tracer_vertex_open(node, "/new", NULL, &vertex) == TRACER_OK);
  CHECK(put(vertex, 1) == TRACER_OK && stored(vertex) == 1);
  CHECK(tracer_node_close(node) == TRACER_OK);
  return 0;
}

RULE(a_forked_childs_inherited_handles_fail_and_the_parent_goes_on) {
  enum { LAST = 20000 };
  wire();
  heirloom_t* heirloom = NEW(heirloom_t);
  heirloom->vertex = publisher("/x", 0);
  heirloom->sub = hear("/x", SUB_OPTIONS(.release = count_release), NULL, &heirloom->tally);
  thread_t* thread = start(put_run, run_of(heirloom->vertex, 1, LAST - 1, SMALL));
  assert_int_equal(take_one(heirloom->sub).number, ++heirloom->tally.last);
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  /* A sanitizer's malloc may stay locked in the child if another thread is inside it. */
  OK(finish(thread));
  OK(tracer_flush(rig.source, PATIENCE));
#endif
  for (int round = 0; round < 3; ++round) assert_in_child(use_inherited_handles, heirloom);
  OK(finish(thread));
  OK(put(heirloom->vertex, LAST));
  OK(take_through(heirloom->sub, &heirloom->tally, LAST));
  ASSERT_COMPLETE(&heirloom->tally, LAST - 1);
  assert_int_equal(heirloom->tally.resumed, 0);
}

static int publish_from_a_new_node(void* flags) {
  tracer_node_t* node = NULL;
  tracer_vertex_t* vertex = NULL;
  CHECK(tracer_node_open(NODE_OPTIONS(.flags = *(uint32_t*)flags), &node) == TRACER_OK);
  CHECK(tracer_join(node, NULL) == TRACER_OK);
  CHECK(tracer_vertex_open(node, "/x", NULL, &vertex) == TRACER_OK);
  CHECK(put(vertex, 1) == TRACER_OK);
  CHECK(tracer_node_close(node) == TRACER_OK);
  return 0;
}

RULE(a_forked_child_joins_its_parents_domain_with_a_new_node) {
  tracer_sub_t* sub = subscribe(open_member("parent"), "/x", NULL, NULL, NULL);
#ifdef __SANITIZE_THREAD__
  /* ThreadSanitizer ends a forked child that starts a thread. */
  uint32_t flags = TRACER_NODE_DRIVEN;
#else
  uint32_t flags = 0;
#endif
  assert_in_child(publish_from_a_new_node, &flags);
  assert_int_equal(take_one(sub).number, 1);
}

enum { DESCRIPTORS = 1024 };
static bool was_open[DESCRIPTORS];

static void note_open_descriptors(void) {
  for (int fd = 0; fd < DESCRIPTORS; ++fd) was_open[fd] = fcntl(fd, F_GETFD) >= 0;
}

/* How many descriptors have been opened since, with none of the flags `without`. */
static int count_new_descriptors(int without) {
  int count = 0;
  for (int fd = 0; fd < DESCRIPTORS; ++fd) {
    const int flags = fcntl(fd, F_GETFD);
    count += !was_open[fd] && flags >= 0 && (flags & without) == 0;
  }
  return count;
}

static int find_no_new_descriptor(void* unused) {
  (void)unused;
  CHECK(count_new_descriptors(0) == 0);
  return 0;
}

RULE(descriptors_close_on_exec_in_a_forked_child_and_with_their_node) {
  const char* url = reserve_url();
  note_open_descriptors();
  rig.source = open_member("source");
  rig.sink = open_member("sink");
  dial(rig.sink, "/tcp", listen_at(rig.source, "/tcp-in", url));
  dial(rig.sink, "/unix", listen_at(rig.source, "/unix-in", text("unix://%s/s", rig.directory)));
  tracer_sub_t* sub = subscribe(rig.sink, "/tcp/x", NULL, NULL, NULL);
  assert_true(tracer_sub_fd(sub) >= 0);
  assert_true(count_new_descriptors(0) > 0);
  assert_int_equal(count_new_descriptors(FD_CLOEXEC), 0);
  assert_in_child(find_no_new_descriptor, NULL);

  tracer_unsubscribe(disown(sub));
  OK(tracer_node_close(disown(rig.sink)));
  OK(tracer_node_close(disown(rig.source)));
  EVENTUALLY(count_new_descriptors(0) == 0);
}

static int count_threads(void) {
  DIR* tasks = opendir("/proc/self/task");
  int count = 0;
  while (readdir(tasks)) ++count;
  closedir(tasks);
  return count;
}

RULE(a_node_has_a_thread_only_once_it_has_links_and_is_not_driven) {
  open_member("first"); /* a sanitizer may start a thread of its own beside the first */
  const int before = count_threads();
  tracer_node_t* node = open_node(NULL);
  subscribe(node, "/x", NULL, count_sample, NEW(tally_t));
  OK(put(open_vertex(node, "/x", 0), 1));
  listen_at(open_node(NODE_OPTIONS(.flags = TRACER_NODE_DRIVEN)), "/in", reserve_url());
  assert_int_equal(count_threads(), before);
  OK(tracer_join(node, NULL));
  listen_at(node, "/in", reserve_url());
  assert_int_equal(count_threads(), before + 1);
  OK(tracer_node_close(disown(node)));
  EVENTUALLY(count_threads() == before);
}

/* Threads are counted first, before another test's can be on their way out. */
RUN(TEST(a_node_has_a_thread_only_once_it_has_links_and_is_not_driven),
    EVERYWHERE(a_forked_childs_inherited_handles_fail_and_the_parent_goes_on),
    TEST(a_forked_child_joins_its_parents_domain_with_a_new_node),
    TEST(descriptors_close_on_exec_in_a_forked_child_and_with_their_node))
