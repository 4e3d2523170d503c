#include "shell.h"

TEST(every_one_shot_publish_reaches_a_ready_subscriber) {
  job_t* sub = subscribe("-C 200 /x");
  job_t* pubs = expect_ok(run("for n in $(seq 200); do tracer-pub /x $n || exit; done"));
  assert_string_equal(pubs->err.text, "");
  expect(sub, 0, run("seq 200")->out.text);
  assert_string_equal(sub->err.text, "ready\n");
}

TEST(a_subscriber_hears_later_publishers_below_its_path) {
  job_t* sub = subscribe("-v -C 2 /sensor");
  expect_ok(
      run("tracer-pub /sensor/temp 21.5 && tracer-pub /sensors no && "
          "tracer-pub /sensor/imu/x 1"));
  expect(sub, 0, "/sensor/temp 21.5\n/sensor/imu/x 1\n");
}

TEST(overlapping_paths_print_a_value_once) {
  job_t* sub = subscribe("-v /a/b /a/ /ab /a /a/c");
  expect_ok(run("tracer-pub /a/b 1"));
  await_out(sub, "/a/b 1\n");
  expect_ok(run("tracer-pub /ab 2"));
  expect(signalled(sub, SIGINT), 0, "/a/b 1\n/ab 2\n");
}

TEST(with_nobody_subscribed_the_publisher_says_so_and_succeeds) {
  job_t* pub = expect_error(run("seq 3 | tracer-pub /x"), 0, "--wait-for");
  assert_non_null(strstr(pub->err.text, "--hold"));
}

TEST(domains_are_apart) {
  job_t* sub = subscribe("--domain lab -C 2 /x");
  expect_error(run("tracer-pub /x 0"), 0, "nobody");
  expect_ok(run("tracer-pub --domain lab /x 1 && TRACER_DOMAIN=lab tracer-pub /x 2"));
  expect(sub, 0, "1\n2\n");
}

TEST(wait_for_publishes_once_enough_have_come) {
  job_t* pub = start("tracer-pub --wait-for 2 /x 1");
  job_t* first = subscribe("-C 1 /x");
  expect(subscribe("-C 1 /"), 0, "1\n");
  expect(first, 0, "1\n");
  expect_ok(pub);
}

TEST(a_held_value_is_there_for_get_and_current) {
  expect_error(run("tracer-sub --get /x"), 1, "--hold");
  job_t* witness = subscribe("-C 2 /x");
  job_t* held = start("exec tracer-pub --hold /x/a 1");
  start("exec tracer-pub --hold /x/b 2");
  expect_ok(witness);
  expect(run("tracer-sub --get -v /x | sort"), 0, "/x/a 1\n/x/b 2\n");
  expect(run("tracer-sub --get /x/a /x/b | sort"), 0, "1\n2\n");
  job_t* current = subscribe("--current -C 2 /x/a");
  job_t* live = subscribe("-C 1 /x/a");
  expect_ok(run("tracer-pub /x/a 3"));
  expect(current, 0, "1\n3\n");
  expect(live, 0, "3\n");
  expect_ok(signalled(held, SIGTERM));
}

TEST(count_repeats_and_rate_alone_repeats_until_stopped) {
  job_t* sub = subscribe("/x");
  expect_ok(run("tracer-pub -C 3 --rate 1000 /x a && seq 2 | tracer-pub -C 2 /x"));
  expect(signalled(sub, SIGTERM), 0, "a\na\na\n1\n1\n2\n2\n");
  start("exec tracer-pub --rate 500 /x b");
  expect(run("tracer-sub -C 3 /x"), 0, "b\nb\nb\n");
}

TEST(a_paced_value_waits_for_its_turn) {
  job_t* sub = subscribe("/x");
  expect_error(run("tracer-pub --rate 0.001 -C 2 -W 500ms /x a"), 124, "after publishing 1");
  /* The second is the same instant, the third is earlier, and the fourth an hour on. */
  expect_ok(
      run("printf '{\"time\":\"%%s\",\"text\":\"%%s\"}\\n' 2026-01-01T12:00:00.5Z b "
          "'2026-01-01 14:00:00.5+02:00' c 2026-01-01t11:00:00z d 2026-01-01T12:00:00Z e "
          "> in; tracer-pub --json --realtime -W 2 /x < in"));
  expect(signalled(sub, SIGTERM), 0, "a\nb\nc\nd\n");
}

TEST(stats_replace_payloads) {
  job_t* text = subscribe("--stats /x");
  job_t* json = subscribe("--stats --json -C 5 /x");
  expect_ok(run("tracer-pub -C 2 /x/a secret && tracer-pub --rate 100 -C 3 /x/b secret"));
  await_out(text, "/x/a  count 2  rate ");
  await_out(text, "/x/b  count 3  rate ");
  assert_null(strstr(text->out.text, "secret"));
  double rate = 0;
  double bandwidth = 0;
  const char* line = strstr(expect_ok(json)->out.text, "\"count\":3");
  assert_non_null(line);
  assert_int_equal(sscanf(line, "\"count\":3,\"rate\":%lf,\"bandwidth\":%lf", &rate, &bandwidth),
                   2);
  assert_true(bandwidth > 6 * rate - 0.1 && bandwidth < 6 * rate + 0.1);
  assert_non_null(strstr(line, "\"lost\":0}"));
}

TEST(a_publisher_names_who_holds_it_up_and_goes_on) {
  job_t* sub = subscribe("-C 2 /x");
  job_t* pub = start("tracer-pub /x");
  feed(pub, "1\n");
  await_out(sub, "1\n");
  char name[32];
  snprintf(name, sizeof name, "tracer-sub-%d", freeze(sub)->pid);
  job_t* limited = start("tracer-pub -W 1 /y 1");
  feed(pub, "2\n");
  end_input(pub);
  await_err(pub, "held up");
  await_err(pub, name);
  expect(limited, 124, "");
  expect(signalled(sub, SIGCONT), 0, "1\n2\n");
  expect_ok(pub);
}

TEST(killing_a_subscriber_harms_nobody_else) {
  job_t* victim = subscribe("/x");
  job_t* sub = subscribe("-C 2 /x");
  job_t* pub = start("tracer-pub /x");
  feed(pub, "1\n");
  await_out(victim, "1\n");
  freeze(victim);
  feed(pub, "2\n");
  expect(sub, 0, "1\n2\n");
  finish(signalled(victim, SIGKILL));
  expect_ok(pub);
  sub = subscribe("-C 1 /x");
  expect_ok(run("tracer-pub /x 3"));
  expect(sub, 0, "3\n");
}

TEST(a_killed_publisher_is_heard_again_when_restarted) {
  job_t* sub = subscribe("-C 2 /x");
  job_t* pub = start("exec tracer-pub --hold /x 1");
  await_out(sub, "1\n");
  finish(signalled(pub, SIGKILL));
  expect_ok(run("tracer-pub /x 2"));
  expect(sub, 0, "1\n2\n");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TOOL_TEST(every_one_shot_publish_reaches_a_ready_subscriber),
      TOOL_TEST(a_subscriber_hears_later_publishers_below_its_path),
      TOOL_TEST(overlapping_paths_print_a_value_once),
      TOOL_TEST(with_nobody_subscribed_the_publisher_says_so_and_succeeds),
      TOOL_TEST(domains_are_apart),
      TOOL_TEST(wait_for_publishes_once_enough_have_come),
      TOOL_TEST(a_held_value_is_there_for_get_and_current),
      TOOL_TEST(count_repeats_and_rate_alone_repeats_until_stopped),
      TOOL_TEST(a_paced_value_waits_for_its_turn),
      TOOL_TEST(stats_replace_payloads),
      TOOL_TEST(a_publisher_names_who_holds_it_up_and_goes_on),
      TOOL_TEST(killing_a_subscriber_harms_nobody_else),
      TOOL_TEST(a_killed_publisher_is_heard_again_when_restarted),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
