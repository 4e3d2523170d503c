#include "shell.h"

TEST(a_subscriber_dials_a_listening_publisher) {
  job_t* pub = start("seq 3 | tracer-pub --listen tcp://:0 --wait-for 1 /imu/x");
  expect(run("tracer-sub -c %s -v -C 3 /", await_url(pub)), 0, "/imu/x 1\n/imu/x 2\n/imu/x 3\n");
  expect_ok(pub);
}

TEST(a_publisher_writes_at_or_below_a_listening_subscribers_path) {
  job_t* sub = subscribe("--listen tcp://:0 -v -C 2 /in");
  const char* url = await_url(sub);
  expect_error(run("tracer-pub -c %s /out 1", url), 1, "/out");
  expect_error(run("yes | tracer-pub -c %s /out; exit ${PIPESTATUS[1]}", url), 1, "/out");
  expect_ok(
      run("tracer-pub --connect %s /in 1 && tracer-pub -c %s --wait-for 1 /in/a 2", url, url));
  expect(sub, 0, "/in 1\n/in/a 2\n");
}

TEST(a_tool_keeps_dialling_until_the_listener_is_there) {
  job_t* get = start("tracer-sub -c unix://$PWD/s -W 100 --current -C 1 /x");
  start("exec tracer-pub --listen unix://$PWD/s --hold /x 1");
  expect(get, 0, "1\n");
  expect(run("tracer-sub -c unix://$PWD/s --get -v /x"), 0, "/x 1\n");
  expect_error(run("tracer-sub -c unix://$PWD/s --get /y"), 1, "--hold");
}

TEST(a_failed_dial_names_the_address_and_the_cause) {
  job_t* by_default = start("tracer-sub -c unix://$PWD/none /x");
  expect_error(run("tracer-pub -c unix://$PWD/none -W 500ms /x 1"), 1, "No such file");
  expect_error(by_default, 1, "/none");
}

TEST(a_taken_port_is_a_failure) {
  job_t* first = subscribe("--listen tcp://:0 /x");
  expect_error(run("tracer-pub --listen %s /x 1", await_url(first)), 1, "in use");
}

TEST(a_subscriber_redials_and_says_so) {
  job_t* pub = start("exec tracer-pub --listen unix://$PWD/s --wait-for 1 --hold /x 1");
  job_t* sub = subscribe("-c unix://$PWD/s -W 100 -C 2 /x");
  await_out(sub, "1\n");
  finish(signalled(pub, SIGKILL));
  await_err(sub, "redialling");
  expect_ok(run("tracer-pub --listen unix://$PWD/s --wait-for 1 /x 2"));
  expect(sub, 0, "1\n2\n");
  await_err(sub, "may be missing");
}

TEST(a_link_that_breaks_during_the_flush_is_a_loss) {
  job_t* pub = start("tracer-pub --listen tcp://:0 --wait-for 2 /x");
  job_t* victim = subscribe("-c %s /x", await_url(pub));
  job_t* sub = subscribe("-c %s -C 2 /x", await_url(pub));
  feed(pub, "1\n");
  await_out(victim, "1\n");
  freeze(victim);
  feed(pub, "2\n");
  expect(sub, 0, "1\n2\n");
  end_input(pub);
  await_err(pub, "held up");
  finish(signalled(victim, SIGKILL));
  await_err(expect(pub, 3, ""), "values may be lost");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TOOL_TEST(a_subscriber_dials_a_listening_publisher),
      TOOL_TEST(a_publisher_writes_at_or_below_a_listening_subscribers_path),
      TOOL_TEST(a_tool_keeps_dialling_until_the_listener_is_there),
      TOOL_TEST(a_failed_dial_names_the_address_and_the_cause),
      TOOL_TEST(a_taken_port_is_a_failure),
      TOOL_TEST(a_subscriber_redials_and_says_so),
      TOOL_TEST(a_link_that_breaks_during_the_flush_is_a_loss),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
