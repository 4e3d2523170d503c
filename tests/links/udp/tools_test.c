#include "tools/shell.h"

TEST(a_subscriber_gets_every_line_of_a_listening_publisher) {
  job_t* pub = start("seq 20000 | tracer-pub --listen udp://:0 --wait-for 1 /x");
  expect_ok(run("tracer-sub -c %s -C 20000 /x > out && seq 20000 | cmp - out", await_url(pub)));
  expect_ok(pub);
}

TEST(a_listening_subscriber_gets_every_line_of_a_publisher) {
  job_t* sub = subscribe("--listen udp://:0 -C 20000 /in > out");
  expect_ok(run("seq 20000 | tracer-pub -c %s /in", await_url(sub)));
  expect_ok(sub);
  expect_ok(run("seq 20000 | cmp - out"));
}

TEST(a_value_too_large_for_a_datagram_fails_naming_the_size) {
  job_t* sub = subscribe("--listen udp://:0 /in");
  expect_error(run("head -c 70000 /dev/zero | tracer-pub -c %s -s /in", await_url(sub)), 1,
               "70000");
}

TEST(a_subscriber_outlives_a_killed_publisher_and_says_so) {
  job_t* pub = start("exec tracer-pub --listen udp://:0 --wait-for 1 --hold /x 1");
  const char* url = await_url(pub);
  job_t* sub = subscribe("-c %s -W 100 -C 2 /x", url);
  await_out(sub, "1\n");
  finish(signalled(pub, SIGKILL));
  expect_ok(run("tracer-pub --listen %s --wait-for 1 /x 2", url));
  expect(sub, 0, "1\n2\n");
  await_err(sub, "may be missing");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TOOL_TEST(a_subscriber_gets_every_line_of_a_listening_publisher),
      TOOL_TEST(a_listening_subscriber_gets_every_line_of_a_publisher),
      TOOL_TEST(a_value_too_large_for_a_datagram_fails_naming_the_size),
      TOOL_TEST(a_subscriber_outlives_a_killed_publisher_and_says_so),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
