#include "shell.h"

TEST(timing_out_before_any_value_or_the_count_is_124) {
  expect_error(run("tracer-sub -W 50ms /x"), 124, "no value at /x");
  expect_error(run("tracer-sub --idle 0.05 /x /y"), 124, "no value at /x, /y");
  expect_error(run("tracer-pub --wait-for 1 -W 50ms /x 1"), 124, "1 subscriber to /x");
  job_t* silent = start("tracer-pub -W 50ms /x");
  await_err(silent, "timed out");
  expect(silent, 124, "");
}

TEST(timing_out_after_a_value_succeeds_unless_more_were_asked_for) {
  job_t* witness = subscribe("-C 1 /x");
  start("exec tracer-pub --hold /x 1");
  expect_ok(witness);
  job_t* limited = start("tracer-sub --current -W 1s /x");
  job_t* idle = start("tracer-sub --current --idle 1s /x");
  job_t* counted = start("tracer-sub --current -C 2 -W 1 /x");
  job_t* holder = start("tracer-pub --hold -W 1 /y 1");
  expect(limited, 0, "1\n");
  expect(idle, 0, "1\n");
  expect(expect_error(counted, 124, "1 of 2"), 124, "1\n");
  expect_ok(holder);
}

TEST(a_subscriber_exits_when_its_reader_goes_even_on_a_quiet_path) {
  job_t* quiet = start("tracer-sub /x | head -n 1");
  expect_ok(run("tracer-pub --wait-for 1 /x 1"));
  expect(quiet, 0, "1\n");
  expect(run("tracer-sub /x /y | true"), 0, "");
  start("yes | tracer-pub /x");
  job_t* busy = expect(run("tracer-sub /x | head -n 1"), 0, "y\n");
  assert_string_equal(busy->err.text, "");
}

TEST(a_failed_write_is_a_failure) {
  job_t* full = subscribe("/x > /dev/full");
  job_t* closed = subscribe("/x >&-");
  run("tracer-pub /x 1");
  expect_error(full, 1, "No space left");
  expect_error(closed, 1, "cannot write to stdout");
}

TEST(a_signalled_subscriber_first_prints_all_that_it_accepted) {
  expect_ok(run("mkfifo pipe"));
  job_t* reader = start("{ read -r <&3; cmp - <(seq 100000); } 3<&0 < pipe");
  job_t* sub = subscribe("/x > pipe");
  expect_ok(run("seq 100000 | tracer-pub /x"));
  signalled(sub, SIGTERM);
  feed(reader, "go\n");
  expect_ok(sub);
  expect_ok(reader);
}

TEST(a_signalled_subscriber_does_not_wait_for_ever_for_its_reader) {
  expect_ok(run("mkfifo pipe"));
  start("read -r 3< pipe");
  job_t* sub = subscribe("/x > pipe");
  expect_ok(run("seq 100000 | tracer-pub /x"));
  expect_error(signalled(sub, SIGTERM), 3, "not being read");
}

TEST(a_tool_that_a_signal_cuts_short_dies_by_it) {
  job_t* sub = subscribe("-C 3 /x");
  job_t* pub = start("exec tracer-pub /x");
  feed(pub, "1\n2\nhalf a li");
  await_out(sub, "2\n");
  expect(signalled(pub, SIGINT), -SIGINT, "");
  expect(signalled(sub, SIGTERM), -SIGTERM, "1\n2\n");
  job_t* waiting = start("exec tracer-pub --listen tcp://:0 --wait-for 1 /x 1");
  await_url(waiting);
  expect(signalled(waiting, SIGTERM), -SIGTERM, "");
}

TEST(a_signalled_publisher_first_flushes) {
  job_t* sub = subscribe("-C 1 /x");
  job_t* pub = start("exec tracer-pub --wait-for 2 /x");
  feed(pub, "1\n");
  job_t* slow = subscribe("-C 2 /x");
  expect(sub, 0, "1\n");
  await_out(slow, "1\n");
  freeze(slow);
  job_t* witness = subscribe("-C 1 /x");
  feed(pub, "2\n");
  expect(witness, 0, "2\n");
  signalled(pub, SIGTERM);
  expect(signalled(slow, SIGCONT), 0, "1\n2\n");
  expect(pub, -SIGTERM, "");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TOOL_TEST(timing_out_before_any_value_or_the_count_is_124),
      TOOL_TEST(timing_out_after_a_value_succeeds_unless_more_were_asked_for),
      TOOL_TEST(a_subscriber_exits_when_its_reader_goes_even_on_a_quiet_path),
      TOOL_TEST(a_failed_write_is_a_failure),
      TOOL_TEST(a_signalled_subscriber_first_prints_all_that_it_accepted),
      TOOL_TEST(a_signalled_subscriber_does_not_wait_for_ever_for_its_reader),
      TOOL_TEST(a_tool_that_a_signal_cuts_short_dies_by_it),
      TOOL_TEST(a_signalled_publisher_first_flushes),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
