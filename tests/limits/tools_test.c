/* The tools with a full disk, among signals, and with a clock that steps. It runs in a mount
 * namespace of its own. */
#include <sys/mount.h>
#include <unistd.h>

#include "tools/shell.h"

#define STORM "env MEDDLE=signals LD_PRELOAD=" MEDDLER " "
#define LURCH "env MEDDLE=clock LD_PRELOAD=" MEDDLER " "
#define FULL "No space left on device"

static int enter_with_disk(void** state) {
  return enter_scratch(state) || system("mkdir disk") ||
         mount("tmpfs", "disk", "tmpfs", 0, "size=16k,nr_inodes=16,mode=700");
}

static int leave_with_disk(void** state) {
  return umount2("disk", MNT_DETACH) + leave_scratch(state);
}
#define DISK_TEST(name) cmocka_unit_test_setup_teardown(name, enter_with_disk, leave_with_disk)

TEST(a_full_runtime_directory_refuses_only_new_members) {
  char directory[64];
  (void)snprintf(directory, sizeof directory, "%s/disk", getenv("TRACER_RUNTIME_DIR"));
  setenv("TRACER_RUNTIME_DIR", directory, 1);
  /* Neither a socket nor shared memory takes a block. */
  expect_error(run("cat /dev/zero > disk/blocks"), 1, FULL);
  job_t* sub = subscribe("/x > got");
  job_t* pub = start("tracer-pub --wait-for 1 /x");
  expect_ok(run("head -c 1M /dev/zero | tracer-pub /big"));
  run_until("/x", "tracer-ls");
  feed(pub, "1\n");
  run_until("1", "cat got");

  expect_error(run("for n in {1..16}; do : > disk/$n || exit; done"), 1, FULL);
  expect_error(run("tracer-pub /x 2"), 1, FULL);
  expect_error(run("tracer-sub --domain other /x"), 1, FULL);
  expect_error(run("tracer-pub --listen unix://$PWD/disk/s /x 2"), 1, FULL);
  feed(pub, "3\n");
  run_until("3", "cat got");

  expect_ok(run("rm disk/[0-9]* && tracer-pub /x 4"));
  expect_ok(pub);
  expect_ok(signalled(sub, SIGTERM));
  expect(run("cat got; ls -A disk/default"), 0, "1\n3\n4\n");
}

TEST(output_that_fills_the_disk_fails_its_tool_and_holds_nobody_up) {
  job_t* full = subscribe("/x > disk/out");
  job_t* other = subscribe("-C 100000 /x > got");
  finish(run("seq 100000 | tracer-pub /x"));
  expect_error(full, 1, "cannot write to stdout: " FULL);
  expect_ok(other);
  expect_ok(run("seq 100000 | cmp - got && head -c 16k got | cmp - disk/out"));
  expect_error(run("tracer-ls > disk/more"), 1, FULL);
  expect_error(run("tracer-node --check --listen tcp://:0 > disk/more"), 1, FULL);
}

TEST(a_full_log_stops_nothing) {
  start("exec tracer-node --verbose --listen unix://$PWD/s 2> /dev/full");
  expect_ok(run("tracer-pub -c unix://$PWD/s /x 1 2> /dev/full"));
  expect(run("tracer-sub -c unix://$PWD/s --ready --get /x 2> /dev/full"), 0, "1\n");
}

static void pass_values(const char* meddled) {
  job_t* node = start("exec %s tracer-node --listen unix://$PWD/s", meddled);
  await_err(node, "listening on");
  /* The pause fills the pipe, so that writes block. */
  job_t* sub = start(
      "%s tracer-sub -c unix://$PWD/s --ready -C 50000 /x /y | { sleep 0.1; cat > got; }", meddled);
  await_err(sub, "ready\n");
  expect_ok(run("{ sleep 0.02; seq 50000; } | %s tracer-pub -c unix://$PWD/s /x", meddled));
  expect_ok(sub);
  expect_ok(run("seq 50000 | cmp - got"));
  expect_line(run("%s tracer-ls", meddled), "/x");

  expect_error(run("%s tracer-sub -W 20ms /quiet", meddled), 124, "timed out");
  sub = start("%s tracer-sub --ready -C 5 /paced", meddled);
  await_err(sub, "ready\n");
  expect_ok(run("seq 5 | %s tracer-pub --rate 100 /paced", meddled));
  expect(sub, 0, "1\n2\n3\n4\n5\n");
  expect_ok(signalled(node, SIGTERM));
}

TEST(the_tools_lose_nothing_among_signals) { pass_values(STORM); }

TEST(the_tools_keep_their_pace_when_the_clock_steps) { pass_values(LURCH); }

int main(int argc, char** argv) {
  enum { SKIPPED = 77 };
  const struct CMUnitTest tests[] = {
      DISK_TEST(a_full_runtime_directory_refuses_only_new_members),
      DISK_TEST(output_that_fills_the_disk_fails_its_tool_and_holds_nobody_up),
      TOOL_TEST(a_full_log_stops_nothing),
      TOOL_TEST(the_tools_lose_nothing_among_signals),
      TOOL_TEST(the_tools_keep_their_pace_when_the_clock_steps),
  };
  if (argc == 2 && strcmp(argv[1], "--unshared") == 0) {
    return cmocka_run_group_tests(tests, NULL, NULL);
  }
  if (system("unshare -rm true") == 0) {
    execlp("unshare", "unshare", "-rm", argv[0], "--unshared", NULL);
  }
  puts("Skipped: this user cannot make namespaces.");
  return SKIPPED;
}
