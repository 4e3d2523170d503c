/* The domain: members find each other through a private directory, with no daemon. */
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "process.h"

static int count_sockets(void) {
  char path[256];
  (void)snprintf(path, sizeof path, "%s/default", rig.directory);
  DIR* directory = opendir(path);
  assert_non_null(directory);
  int count = 0;
  for (struct dirent* entry; (entry = readdir(directory));) count += entry->d_type == DT_SOCK;
  closedir(directory);
  return count;
}

typedef struct {
  tracer_node_t* node;
  tracer_vertex_t* vertex;
  counter_t* go;
} joiner_t;

static tracer_status_t join_on_cue(void* ctx) {
  joiner_t* joiner = ctx;
  reach(joiner->go, 1);
  return tracer_join(joiner->node, NULL);
}

RULE(members_that_join_at_once_hear_each_value_once) {
  enum { MEMBERS = 6 };
  for (int round = 0; round < 10; ++round) {
    counter_t* go = NEW(counter_t);
    joiner_t* joiners = scratch(MEMBERS * sizeof *joiners);
    tracer_sub_t* subs[MEMBERS];
    thread_t* threads[MEMBERS];
    for (int at = 0; at < MEMBERS; ++at) {
      tracer_node_t* node = open_node(NULL);
      joiners[at] = (joiner_t){node, open_vertex(node, "/x", 0), go};
      subs[at] = subscribe(node, "/x", NULL, NULL, NULL);
      threads[at] = start(join_on_cue, &joiners[at]);
    }
    ++*go;
    for (int at = 0; at < MEMBERS; ++at) OK(finish(threads[at]));
    for (int at = 0; at < MEMBERS; ++at) {
      OK(tracer_wait_subscribers(joiners[at].vertex, MEMBERS, PATIENCE));
      OK(put(joiners[at].vertex, 1L << (4 * at)));
      OK(tracer_flush(joiners[at].node, PATIENCE));
    }
    for (int at = 0; at < MEMBERS; ++at) {
      long sum = 0;
      for (int count = 0; count < MEMBERS; ++count) sum += take_one(subs[at]).number;
      assert_int_equal(sum, 0x111111);
      EXPECT(TRACER_TIMEOUT, try_take(subs[at], 0));
    }
    for (int at = 0; at < MEMBERS; ++at) OK(tracer_node_close(disown(joiners[at].node)));
    assert_int_equal(count_sockets(), 0);
  }
}

static tracer_status_t publish_once_each(void* unused) {
  (void)unused;
  tracer_status_t status = TRACER_OK;
  for (int round = 0; round < 25 && status == TRACER_OK; ++round) {
    tracer_node_t* node = NULL;
    tracer_vertex_t* vertex = NULL;
    status = tracer_node_open(NULL, &node);
    if (status == TRACER_OK) status = tracer_join(node, NULL);
    if (status == TRACER_OK) status = tracer_vertex_open(node, "/x", NULL, &vertex);
    if (status == TRACER_OK) status = put(vertex, 1);
    if (status == TRACER_OK) status = tracer_flush(node, PATIENCE);
    tracer_vertex_close(vertex);
    const tracer_status_t closed = tracer_node_close(node);
    if (status == TRACER_OK) status = closed;
  }
  return status;
}

RULE(one_shot_publishers_that_overlap_are_all_heard) {
  tally_t* tally = NEW(tally_t);
  subscribe(open_member("listener"), "/x", NULL, count_sample, tally);
  thread_t* threads[4];
  for (size_t at = 0; at < COUNT(threads); ++at) threads[at] = start(publish_once_each, NULL);
  for (size_t at = 0; at < COUNT(threads); ++at) OK(finish(threads[at]));
  assert_int_equal(tally->received, 100);
  assert_int_equal(tally->lost + tally->resumed, 0);
}

RULE(a_member_is_mounted_under_its_name) {
  OK(put(open_vertex(open_member("left"), "/x", 0), 1));
  OK(put(open_vertex(open_member("right"), "/x", 0), 2));
  tracer_node_t* node = open_member("reader");
  assert_int_equal(stored(open_vertex(node, "/net/local/left/x", 0)), 1);
  tracer_sub_t* sub =
      subscribe(node, "/net/local/right", SUB_OPTIONS(.flags = TRACER_SUB_CURRENT), NULL, NULL);
  const taken_t taken = take_one(sub);
  assert_int_equal(taken.number, 2);
  assert_string_equal(taken.path, "/net/local/right/x");
  tracer_vertex_t* vertex = NULL;
  EXPECT(TRACER_INVALID_PATH, tracer_vertex_open(node, "/net/local/nobody/x", NULL, &vertex));
  EXPECT(TRACER_IN_USE, tracer_join(node, "another"));
}

RULE(domains_are_apart_and_the_environment_names_the_default) {
  tracer_node_t* named = open_node(NULL);
  OK(tracer_join(named, "lab"));
  OK(put(open_vertex(named, "/x", 0), 1));
  EXPECT(TRACER_NOT_FOUND, stored(open_vertex(open_member("outsider"), "/x", 0)));
  setenv("TRACER_DOMAIN", "lab", 1);
  assert_int_equal(stored(open_vertex(open_member("insider"), "/x", 0)), 1);
  REFUSED(TRACER_INVALID_ARGUMENT, "a/b", tracer_join(open_node(NULL), "a/b"));
}

RULE(a_dead_members_socket_is_swept_by_a_newcomer_or_a_witness) {
  process_t* unseen = spawn("unseen");
  OK(ORDER(unseen, JOIN));
  slay(unseen);
  assert_int_equal(count_sockets(), 1);
  const char* notes = text("%s/default/notes.txt", rig.directory);
  close(open(notes, O_CREAT | O_CLOEXEC, 0600));
  tracer_node_t* node = open_member("newcomer");
  assert_int_equal(count_sockets(), 1);
  OK(put(open_vertex(node, "/x", 0), 1));
  OK(tracer_flush(node, PATIENCE));

  process_t* seen = spawn("seen");
  OK(ORDER(seen, JOIN));
  assert_int_equal(count_sockets(), 2);
  slay(seen);
  EVENTUALLY(count_sockets() == 1);
  assert_int_equal(access(notes, F_OK), 0);
}

RULE(the_socket_of_one_that_died_while_joining_is_swept) {
  open_member("first");
  const char* unfinished = text("%s/default/.victim.0123456789ab", rig.directory);
  assert_int_equal(mknod(unfinished, S_IFSOCK | 0600, 0), 0);
  open_member("second");
  assert_int_equal(access(unfinished, F_OK), -1);
  assert_int_equal(count_sockets(), 2);
}

RULE(the_directory_is_made_private_however_long_its_path) {
  const char* root = text("%s/%0200d", rig.directory, 0);
  setenv("TRACER_RUNTIME_DIR", root, 1);
  OK(put(open_vertex(open_member("one"), "/x", 0), 1));
  assert_int_equal(stored(open_vertex(open_member("other"), "/x", 0)), 1);
  struct stat found;
  assert_int_equal(stat(text("%s/default", root), &found), 0);
  assert_int_equal(found.st_mode & 0777, 0700);
}

RULE(a_directory_that_others_could_use_is_refused) {
  tracer_node_t* node = open_node(NULL);
  const char* open_to_group = text("%s/group", rig.directory);
  assert_int_equal(mkdir(open_to_group, 0700) | chmod(open_to_group, 0750), 0);
  REFUSED(TRACER_SYSTEM, open_to_group, tracer_join(node, "group"));

  assert_int_equal(symlink(rig.directory, text("%s/link", rig.directory)), 0);
  REFUSED(TRACER_SYSTEM, "/link", tracer_join(node, "link"));

  assert_int_equal(chmod(rig.directory, 0777), 0);
  REFUSED(TRACER_SYSTEM, "other users", tracer_join(node, NULL));
  assert_int_equal(chmod(rig.directory, 0700), 0);

  setenv("TRACER_RUNTIME_DIR", text("%s/no/such", rig.directory), 1);
  REFUSED(TRACER_SYSTEM, "TRACER_RUNTIME_DIR", tracer_join(node, NULL));
  setenv("TRACER_RUNTIME_DIR", rig.directory, 1);
  OK(tracer_join(node, NULL));
}

RULE(a_directory_of_another_user_is_refused) {
  const char* theirs = text("%s/default", rig.directory);
  assert_int_equal(mkdir(theirs, 0700), 0);
  if (chown(theirs, geteuid() + 1, -1) != 0) skip();
  REFUSED(TRACER_SYSTEM, "another user", tracer_join(open_node(NULL), NULL));
}

RUN(TEST(members_that_join_at_once_hear_each_value_once),
    TEST(one_shot_publishers_that_overlap_are_all_heard), TEST(a_member_is_mounted_under_its_name),
    TEST(domains_are_apart_and_the_environment_names_the_default),
    TEST(a_dead_members_socket_is_swept_by_a_newcomer_or_a_witness),
    TEST(the_socket_of_one_that_died_while_joining_is_swept),
    TEST(the_directory_is_made_private_however_long_its_path),
    TEST(a_directory_that_others_could_use_is_refused),
    TEST(a_directory_of_another_user_is_refused))
