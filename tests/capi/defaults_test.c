/* The default port and directory, and addresses beyond loopback. These run in namespaces of their
 * own, with no interface but loopback and an empty /tmp, so they can meet nothing on the machine.
 */
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "numbers.h"

/* In the namespaces this user is root. */
#define USUAL_DIRECTORY "/tmp/tracer-0"

RULE(listening_beyond_loopback_needs_to_be_allowed) {
  tracer_node_t* node = open_node(NULL);
  REFUSED(TRACER_DENIED, "?allow=", tracer_listen(node, "/in", "tcp://0.0.0.0:0"));
  REFUSED(TRACER_DENIED, "?allow=", tracer_listen(node, "/in", "tcp://[::]:0"));
  OK(put(open_vertex(node, "/x", 0), 1));
  OK(tracer_listen(node, "/in", "tcp://0.0.0.0:7000?allow=read"));

  tracer_node_t* client = open_node(NULL);
  dial(client, "/far", "tcp://127.0.0.2:7000");
  tracer_vertex_t* x = open_vertex(client, "/far/x", 0);
  assert_int_equal(stored(x), 1);
  OK(put(x, 2));
  EXPECT(TRACER_DENIED, tracer_flush(client, PATIENCE));
}

RULE(with_no_host_or_port_a_listener_takes_7470_on_loopback_alone) {
  assert_string_equal(listen_at(open_node(NULL), "/in", "tcp://"), "tcp://:7470");
  tracer_node_t* client = open_node(NULL);
  dial(client, "/far", "tcp://127.0.0.1");
  /* A listener on every address would have this one too. */
  OK(tracer_listen(client, "/in", "tcp://127.0.0.2:7470"));
}

RULE(with_nothing_set_members_meet_in_a_private_directory_in_tmp) {
  unsetenv("TRACER_RUNTIME_DIR");
  tracer_node_t* node = open_node(NULL);
  assert_int_equal(symlink(rig.directory, USUAL_DIRECTORY), 0);
  REFUSED(TRACER_SYSTEM, USUAL_DIRECTORY, tracer_join(node, NULL));
  assert_int_equal(unlink(USUAL_DIRECTORY), 0);
  assert_int_equal(mkdir(USUAL_DIRECTORY, 0700) | chmod(USUAL_DIRECTORY, 0755), 0);
  REFUSED(TRACER_SYSTEM, "other users", tracer_join(node, NULL));
  assert_int_equal(rmdir(USUAL_DIRECTORY), 0);

  OK(tracer_join(node, NULL));
  OK(put(open_vertex(node, "/x", 0), 1));
  assert_int_equal(stored(open_vertex(open_member(NULL), "/x", 0)), 1);
  struct stat found;
  assert_int_equal(stat(USUAL_DIRECTORY, &found), 0);
  assert_int_equal(found.st_mode & 0777, 0700);
}

static bool furnish_namespaces(void) {
  struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP};
  const int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  const bool is_up = ioctl(fd, SIOCSIFFLAGS, &loopback) == 0;
  close(fd);
  return is_up && mount("tmpfs", "/tmp", "tmpfs", 0, NULL) == 0;
}

int main(int argc, char** argv) {
  enum { SKIPPED = 77 };
  const struct CMUnitTest tests[] = {
      TEST(listening_beyond_loopback_needs_to_be_allowed),
      TEST(with_no_host_or_port_a_listener_takes_7470_on_loopback_alone),
      TEST(with_nothing_set_members_meet_in_a_private_directory_in_tmp),
  };
  /* A sanitizer's thread would keep this process from unsharing by itself. */
  if (argc == 2 && strcmp(argv[1], "--unshared") == 0) {
    if (furnish_namespaces()) return cmocka_run_group_tests(tests, NULL, NULL);
  } else if (system("unshare -rnm true") == 0) {
    execlp("unshare", "unshare", "-rnm", argv[0], "--unshared", NULL);
  }
  puts("Skipped: this user cannot make namespaces.");
  return SKIPPED;
}
