#include "shell.h"

/* `seq` from 1 makes a gigabyte of the shortest lines, which cost the most memory per byte. */
#define SHORT_LINES (SANITIZED ? 1500000L : 111111111L)
/* Lines of 10,000 bytes: over ten times the 64 MiB backlog limit, or three under a sanitizer. */
#define LONG_LINES (SANITIZED ? 20000L : 70000L)
#define LONG_SEQ "seq -f %%09999.0f "

static void expect_small(job_t* job, int status) {
  expect(job, status, NULL);
  print_message("%3ld MiB  %s\n", job->peak_kib / 1024, job->command);
  if (!SANITIZED) assert_in_range(job->peak_kib, 1, 200 * 1024);
}

/* A subscriber whose reader checks every byte, and starts when it is fed a line. */
static job_t* start_checker(const char* place, const char* url) {
  return start("{ tracer-sub --ready %s %s -C %ld /n | { read -r <&3; cmp - <(seq %ld); }; } 3<&0",
               place, url, SHORT_LINES, SHORT_LINES);
}

static job_t* start_stream(const char* place, const char* url) {
  return start("seq %ld | tracer-pub %s %s --wait-for 2 /n", SHORT_LINES, place, url);
}

static void pause_one_reader_until_it_is_named(job_t* pub, job_t* steady, job_t* paused) {
  feed(steady, "go\n");
  await_err(pub, "held up");
  feed(paused, "go\n");
  expect_small(pub, 0);
  expect_small(steady, 0);
  expect_small(paused, 0);
}

TEST(a_gigabyte_reaches_two_subscribers_in_the_domain) {
  job_t* pub = start_stream("", "");
  job_t* steady = start_checker("", "");
  pause_one_reader_until_it_is_named(pub, steady, start_checker("", ""));
}

TEST(a_gigabyte_reaches_two_subscribers_of_a_listening_publisher) {
  job_t* pub = start_stream("--listen", "tcp://:0");
  job_t* steady = start_checker("-c", await_url(pub));
  pause_one_reader_until_it_is_named(pub, steady, start_checker("-c", await_url(pub)));
}

TEST(a_gigabyte_reaches_a_listening_subscriber_and_its_client) {
  job_t* paused = start_checker("--listen", "tcp://:0");
  job_t* steady = start_checker("-c", await_url(paused));
  pause_one_reader_until_it_is_named(start_stream("-c", await_url(paused)), steady, paused);
}

TEST(a_stopped_subscriber_is_told_exactly_what_it_lost_and_ends_on_the_newest_value) {
  job_t* stopped = subscribe("--json /n > stopped");
  /* The steady one acknowledges each thousand, so it never falls a backlog behind. */
  expect_ok(run("mkfifo in steady"));
  job_t* pub = start("exec tracer-pub --drop --wait-for 2 /n < in");
  job_t* steady = start("exec tracer-sub -C %ld /n > steady", LONG_LINES + 1);
  job_t* driver = start(
      "exec 4> in 5< steady; echo 0 >&4; read -r <&5; echo started; read -r; "
      "for ((n = 1; n < %ld; n += 1000)); do " LONG_SEQ
      "$n $((n + 999)) | tee sent >&4 && "
      "head -c 10000000 <&5 | cmp - sent || exit; done; echo sent; read -r; true",
      LONG_LINES);
  await_out(driver, "started");
  freeze(stopped);
  feed(driver, "go\n");
  await_out(driver, "sent");
  expect_small(steady, 0);

  signalled(stopped, SIGCONT);
  await_err(stopped, "lost");
  expect_ok(driver);
  expect_small(pub, 3);
  expect_small(signalled(stopped, SIGTERM), 3);
  long received = 0;
  long newest = 0;
  long lost = 0;
  job_t* totals =
      run("wc -l < stopped; tail -n 1 stopped | sed -E 's/.*\"text\":\"0*([0-9]+).*/\\1/'; "
          "grep -o '\"lost\":[0-9]*' stopped | awk -F: '{ sum += $2 } END { print sum }'");
  assert_int_equal(sscanf(totals->out.text, "%ld %ld %ld", &received, &newest, &lost), 3);
  print_message("received %ld, lost %ld\n", received, lost);
  assert_true(lost > 0);
  assert_int_equal(received + lost, LONG_LINES + 1);
  assert_int_equal(newest, LONG_LINES);
}

TEST(a_latest_subscriber_holds_nobody_back_and_loses_nothing) {
  job_t* sub =
      start("{ tracer-sub --ready --latest /n | { read -r <&3; grep -m 1 -x end; }; } 3<&0");
  await_err(sub, "ready\n");
  job_t* witness = subscribe("/n > >(grep -m 1 -x end)");
  job_t* pub = start("{ " LONG_SEQ "%ld; echo end; } | tracer-pub /n", LONG_LINES);
  expect(witness, 0, "end\n");
  feed(sub, "go\n");
  expect(sub, 0, "end\n");
  expect_small(pub, 0);
}

TEST(a_million_lines_cross_a_hub_to_a_slow_subscriber) {
  /* The backlogs hold a third of them, so only pausing the writer can save the rest. */
  write_file("hub.toml",
             "[[listen]]\nurl = 'tcp://:0'\n[web]\nurl = 'ws://:0'\n[limits]\nbacklog = '1MiB'\n");
  job_t* hub = serve("-f hub.toml");
  const char* url = await_url(hub);
  job_t* sub = start(
      "{ tracer-sub --ready -c %s -C 1000000 /n | { read -r <&3; cmp - <(seq -f %%0199.0f "
      "1000000); }; } 3<&0",
      url);
  await_err(sub, "ready\n");
  job_t* pub = start("seq -f %%0199.0f 1000000 | tracer-pub -c %s /n", url);
  await_err(pub, "held up");
  feed(sub, "go\n");
  expect_small(pub, 0);
  expect_small(sub, 0);
  assert_int_equal(metric(hub, "tracer_published_total"), 1000000);
  assert_int_equal(metric(hub, "tracer_link_lost_total{mount=\"/net/listen1\"}"), 0);
  expect_small(signalled(hub, SIGTERM), 0);
}

TEST(a_tree_too_large_for_one_frame_is_listed_whole) {
  serve("--gateway --listen unix://$PWD/s");
  start(
      "seq 0 99999 | awk '{ printf "
      "\"{\\\"path\\\":\\\"/t/%%d/%%d\\\",\\\"text\\\":\\\"%%0120d\\\"}\\n\", $1 / 1000, $1, $1 }' "
      "| tracer-pub --json --hold");
  run_until("099999\n", "tracer-ls /t/99/99999 2>&1");
  expect_ok(run("tracer-ls | awk 'NR > 1 { print $5 + 0 }' | cmp - <(seq 0 99999)"));
  expect_ok(
      run("tracer-ls -c unix://$PWD/s | awk 'NR > 1 { print $5 + 0 }' | cmp - <(seq 0 99999)"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TOOL_TEST(a_gigabyte_reaches_two_subscribers_in_the_domain),
      TOOL_TEST(a_gigabyte_reaches_two_subscribers_of_a_listening_publisher),
      TOOL_TEST(a_gigabyte_reaches_a_listening_subscriber_and_its_client),
      TOOL_TEST(a_stopped_subscriber_is_told_exactly_what_it_lost_and_ends_on_the_newest_value),
      TOOL_TEST(a_latest_subscriber_holds_nobody_back_and_loses_nothing),
      TOOL_TEST(a_million_lines_cross_a_hub_to_a_slow_subscriber),
      TOOL_TEST(a_tree_too_large_for_one_frame_is_listed_whole),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
