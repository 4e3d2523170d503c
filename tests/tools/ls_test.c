#include "shell.h"

#define AT "unix://$PWD/s"

static job_t* hold(const char* arguments, const char* path) {
  job_t* pub = start("exec tracer-pub --hold %s", arguments);
  run_until("stored", "tracer-sub --get %s > /dev/null 2>&1 && echo stored", path);
  return pub;
}

TEST(it_lists_values_owners_and_counts) {
  const job_t* pub = hold("-C 3 /sensor/temp10 21.5", "/sensor/temp10");
  hold("--as f32 /sensor/temp9 1.5", "/sensor/temp9");
  hold("/long $(printf '\xC3\xA9%.0s' {1..100})", "/long");
  subscribe("/sensor");
  char row[96];
  snprintf(row, sizeof row, "^/sensor/temp10 +tracer-pub-%d +3 +1 +21\\.5$", pub->pid);
  job_t* ls = expect_line(expect_ok(run("tracer-ls")), row);
  expect_line(ls, "^/sensor/temp9 .* 00 00 c0 3f \\(4 B\\)\n/sensor/temp10 ");
  expect_line(ls, "^/long .* 0 +(\xC3\xA9){64}… \\(200 B\\)$");
  expect_line(ls, "^/sensor +live .* tracer-sub-[0-9]+$");
  expect_no_line(ls, "^!|tracer-ls");

  expect_no_line(expect_line(run("tracer-ls --as f32 /sensor/temp9"), " 1\\.5$"), "temp10|long");
  expect_line(run("tracer-ls --tree"), "^/\n├─ long .*\n└─ sensor\n   ├─ temp9 .*\n   └─ temp10 ");
  expect_line(
      run("tracer-ls --json --as f32 /sensor/temp9"),
      "^\\{\"kind\":\"vertex\",.*\"path\":\"/sensor/temp9\",.*\"published\":1,\"subscribers\":1,"
      "\"size\":4,\"base64\":\"AADAPw==\",\"value\":1\\.5}$");
  expect_ok(
      run("{ tracer-ls --json; tracer-ls --json --links; } | python3 -m json.tool --json-lines"));
}

TEST(paths_names_and_values_stay_text_on_a_terminal) {
  hold("$'/<b>\\ec\\u009b' $'\\e]0;title\\a\\r\\n<i>'", "/");
  subscribe("$'/\\ec'");
  serve("--listen " AT " --name $'\\ec' -c $'/m\\ec'=unix://$PWD/$'\\ec'");
  static const char* const commands[] = {"NO_COLOR=1 tracer-ls", "NO_COLOR=1 tracer-ls --links",
                                         "tracer-ls --json", "tracer-ls | cat"};
  for (size_t i = 0; i < COUNT_OF(commands); ++i) {
    job_t* ls = expect_ok(start_on_terminal(commands[i]));
    expect_line(ls, "\\\\(x1b|u001b)c");
    expect_no_line(ls, "\x1b|\a|\xC2\x9B");
  }
  job_t* coloured = expect_no_line(start_on_terminal("tracer-ls"), "\x1b[^[]");
  expect_line(coloured, "<b>\\\\x1bc.*\\\\x1b]0;title\\\\x07\\\\x0d\\\\x0a<i>");
}

TEST(it_descends_into_mounts_on_request_and_not_in_circles) {
  hold("/torque 7", "/torque");
  serve("--gateway --listen unix://$PWD/arm -c /back=" AT);
  serve("--domain other --name hub --listen " AT " -c /arm=unix://$PWD/arm");
  expect_no_line(run_until("(up)", "tracer-ls -c " AT), "torque");
  job_t* ls = run_until("/arm/back/arm ", "tracer-ls -R -c " AT);
  expect_line(ls, "^/arm/torque .* 7$");
  expect_no_line(ls, "/arm/back/arm/");
  expect_line(run("tracer-ls -c " AT " /arm/torque"), "^/arm/torque .* 7$");
  expect_line(run("tracer-ls --domain other -R"), "^/net/local/hub/arm/torque .* 7$");
}

TEST(watching_gives_rates_and_outlasts_an_outage) {
  job_t* pub = start("exec tracer-pub --listen " AT " --rate 100 /x 1");
  job_t* ls = start("exec tracer-ls -c " AT " --watch --interval 100ms");
  await_out(ls, " Hz ");
  finish(signalled(pub, SIGKILL));
  await_out(ls, "\n! ");
  start("exec tracer-pub --listen " AT " --hold /y back");
  await_out(ls, " back\n");
  expect_ok(signalled(ls, SIGINT));
  expect_ok(run("tracer-ls --watch --json -c " AT " | head -n 1"));
}

TEST(it_names_a_stopped_subscriber_in_the_domain) {
  const job_t* sub = freeze(subscribe("/x"));
  char line[96];
  snprintf(line, sizeof line, "! tracer-sub-%d does not answer: it is stopped", sub->pid);
  run_until(line, "tracer-ls");
}

TEST(it_names_a_subscriber_that_holds_a_publisher_up) {
  job_t* sub = subscribe("/x > /dev/null");
  job_t* pub = start("{ echo first; read -r; yes $(printf %%010000d 1); } | tracer-pub /x");
  run_until("first", "tracer-ls");
  freeze(sub);
  feed(pub, "go\n");
  job_t* ls = run_until(" queued", "tracer-ls");
  expect_line(
      ls,
      "^! tracer-sub-[0-9]+ does not answer: .* subscribes to /x, with [0-9]+ values .* queued$");
  expect_line(ls, "^/x +stopped ");
}

TEST(it_names_a_stopped_client_of_a_hub_before_anything_queues) {
  const char* url = await_url(serve("--listen tcp://:0"));
  freeze(subscribe("-c %s /x", url));
  job_t* well = subscribe("-c %s /x", url);
  expect_ok(run("tracer-pub -c %s /x 1", url));
  job_t* ls = expect_ok(run("tracer-ls -c %s", url));
  expect_line(ls,
              "^! /net/listen1/p0 \\(.*:[0-9]+\\) does not answer: it is stopped or stuck; it "
              "subscribes to /x$");
  expect_line(ls, "^/x +live +1 .* /net/listen1/p1 ");
  assert_string_equal(expect_ok(signalled(well, SIGTERM))->err.text, "ready\n");
}

TEST(it_names_a_client_that_runs_and_does_not_read) {
  serve("--listen " AT);
  subscribe("-c " AT " /x > >(sleep 1000)");
  start("yes $(printf %%010000d 1) | tracer-pub -c " AT " /x");
  expect_line(run_until("not keeping up", "tracer-ls"),
              "^! /net/local/tracer-node-[0-9]+/net/listen1/p0 subscribes to /x and is not keeping "
              "up.*: [0-9]+ values? .* queued$");
}

TEST(it_lists_what_an_acl_shows_and_a_plain_node_holds) {
  serve("--listen " AT " --deny '/:*:read' --grant '/open:*:read,write'");
  expect_ok(run("tracer-pub -c " AT " /open/x 1"));
  expect_error(run("tracer-ls -c " AT), 1, "denied");
  expect_line(expect_ok(run("tracer-ls -c " AT " /open")), "^/open/x .* 1$");

  start("exec python3 $PLAIN_NODE plain");
  job_t* ls = expect_ok(run("tracer-ls -W 100 -c unix://$PWD/plain /arm"));
  expect_line(ls,
              "^PATH +OWNER +VALUE\n/arm/joint .* up\n/arm/joint/angle .* 90\n/arm/torque .* 7$");
  expect_error(run("tracer-ls -c unix://$PWD/plain"), 1, "plain v1 node");
}

TEST(it_points_out_a_mistyped_path) {
  hold("/sensor/temp 1", "/sensor");
  serve("--gateway --listen " AT);
  subscribe("/sensor/tmep /temp /unlike");
  subscribe("-c " AT " /Sensor");
  job_t* ls = expect_ok(run("tracer-ls"));
  expect_line(ls,
              "^! tracer-sub-[0-9]+ subscribes to /sensor/tmep, where nothing is published; did "
              "you mean /sensor/temp\\?$");
  expect_line(ls, "^! .* /temp, .* did you mean /sensor/temp\\?$");
  expect_line(ls, "^! .* /unlike, where nothing is published$");
  expect_line(ls, "^! .*/p0 subscribes to /Sensor, .* did you mean /sensor\\?$");
  expect(run("tracer-ls | grep -c ^!"), 0, "4\n");
  expect_error(run("tracer-ls /sensr"), 1, "there is nothing at /sensr; did you mean /sensor?");
  expect(run("tracer-pub -c " AT " /cmd/og 1"), 1, "");
  expect_line(run("tracer-ls"), "^! .* could not write /cmd/og: path::not_found");
}

TEST(it_names_a_dead_link_and_its_cause) {
  job_t* robot = start("exec tracer-pub --listen tcp://127.0.0.1:0 --hold /x 1");
  serve("--name hub --listen " AT " -c /robot=%s", await_url(robot));
  expect_no_line(run_until("(up)", "tracer-ls -c " AT), "^!");
  finish(signalled(robot, SIGKILL));
  job_t* ls = run_until("Connection refused", "tracer-ls --links");
  expect_line(ls, "^hub +/robot +reconnecting +tcp ");
  expect_line(ls,
              "^! hub: the link /robot to tcp://127.0.0.1:[0-9]+ is down: Connection refused "
              "\\([0-9]+ redials?\\)$");
  expect_line(run("tracer-ls -c " AT " /robot/x"), "^! .* is down: Connection refused");
}

TEST(it_names_a_denied_peer_and_why) {
  write_file("tokens", "opensesame0123456789 viewer read\n");
  const char* url = await_url(serve("--name hub --listen 'ws://:0?tokens=tokens'"));
  expect_error(run("TRACER_TOKEN=opensesame0123456789 tracer-pub -c %s /x 1", url), 1,
               "does not allow writing");
  expect_line(run("tracer-ls"),
              "^! hub: .* \\(viewer\\) could not write /x: access::denied; its rights are read$");
  expect_error(run("TRACER_TOKEN=wrong tracer-ls -W 1 -c %s", url), 1, "wrong token");
  expect_line(run("tracer-ls"), "^! hub: .*wrong token");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TOOL_TEST(it_lists_values_owners_and_counts),
      TOOL_TEST(paths_names_and_values_stay_text_on_a_terminal),
      TOOL_TEST(it_descends_into_mounts_on_request_and_not_in_circles),
      TOOL_TEST(watching_gives_rates_and_outlasts_an_outage),
      TOOL_TEST(it_names_a_stopped_subscriber_in_the_domain),
      TOOL_TEST(it_names_a_subscriber_that_holds_a_publisher_up),
      TOOL_TEST(it_names_a_stopped_client_of_a_hub_before_anything_queues),
      TOOL_TEST(it_names_a_client_that_runs_and_does_not_read),
      TOOL_TEST(it_lists_what_an_acl_shows_and_a_plain_node_holds),
      TOOL_TEST(it_points_out_a_mistyped_path),
      TOOL_TEST(it_names_a_dead_link_and_its_cause),
      TOOL_TEST(it_names_a_denied_peer_and_why),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
