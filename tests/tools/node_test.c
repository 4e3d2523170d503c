#include "shell.h"

#define AT "unix://$PWD/s"

TEST(a_listener_alone_is_a_hub_that_keeps_last_values_and_hides_the_domain) {
  start("exec tracer-pub --hold /private 1");
  job_t* hub = serve("--listen " AT " --listen tcp://:0");
  job_t* sub = subscribe("-c " AT " -v -C 2 /");
  expect_ok(run("tracer-pub -c " AT " /a/b 1 && tracer-pub -c " AT " /a/b 2"));
  expect(sub, 0, "/a/b 1\n/a/b 2\n");
  run_until("1", "tracer-sub --get /private");
  await_err(hub, "listening on tcp");
  expect(run("tracer-sub -c tcp://:%d --get -v /", atoi(strrchr(hub->err.text, ':') + 1)), 0,
         "/a/b 2\n");
  expect(signalled(hub, SIGTERM), 0, "");
  expect_ok(run("test ! -e s"));
}

TEST(writers_create_vertices_only_under_a_hub_and_within_the_limit) {
  job_t* hub = serve("--listen " AT " --hub /fleet --hub /rig --max-vertices 10");
  expect_ok(run("tracer-pub -c " AT " /fleet/a 1 && tracer-pub -c " AT " /rig/a 1"));
  expect_error(run("tracer-pub -c " AT " /other 1"), 1, "/other");
  /* Each is a new connection, so the limit is not one peer's. */
  job_t* filler =
      run("for n in {1..20}; do tracer-pub -c " AT " /fleet/$n 1 || break; done; echo $n");
  assert_in_range(atoi(filler->out.text), 5, 7);
  await_err(hub, "limit");
  expect_ok(run("tracer-pub -c " AT " /fleet/a 2"));
}

TEST(through_a_gateway_each_value_arrives_once_each_way) {
  const char* url = await_url(serve("--gateway --listen tcp://:0"));
  serve("--gateway --listen " AT);
  job_t* far = subscribe("-c %s /n /n/a > far", url);
  job_t* near = subscribe("/n > near");
  expect_ok(run("seq 5000 | tracer-pub /n/a && seq 5001 10000 | tracer-pub /n/b"));
  run_until("10000", "tail -n 1 far");
  expect_ok(run("seq 10001 15000 | tracer-pub -c %s /n/a", url));
  run_until("15000\n15000\n", "tail -qn 1 far near");
  expect_ok(signalled(far, SIGTERM));
  expect_ok(signalled(near, SIGTERM));
  expect_ok(run("seq 15000 | cmp - far && seq 15000 | cmp - near"));
}

TEST(only_a_console_by_itself_is_a_gateway_unasked) {
  expect_line(run("tracer-node --web --check"), "^gateway +yes");
  expect_line(run("tracer-node --web --listen tcp://:0 --check"), "^gateway +no");
  expect_line(run("tracer-node --web -c /r=tcp://:1 --check"), "^gateway +no");
}

TEST(a_node_forwards_to_what_it_has_mounted) {
  start("exec tracer-pub --listen unix://$PWD/arm --hold /torque 7");
  serve("--listen " AT " --connect /robot/arm=unix://$PWD/arm");
  expect(run("tracer-sub -c " AT " --current -v -C 1 /robot/arm/torque"), 0,
         "/robot/arm/torque 7\n");
}

TEST(certificates_tokens_and_acls_decide_who_may_do_what) {
  expect_ok(run("$MAKE_CERTIFICATES etc"));
  write_file("etc/tokens", "opensesame0123456789 viewer write\n");
  write_file("etc/node.toml",
             "gateway = true\n"
             "[[listen]]\nurl = 'tls://127.0.0.1:0?ca=ca.pem'\n"
             "cert = 'server.pem'\nkey = 'server.key'\ntokens = 'tokens'\n"
             "[[acl]]\npath = '/cmd'\nsubject = 'bob'\nallow = ['read', 'write']\n"
             "[[acl]]\npath = '/cmd'\nsubject = 'viewer'\nallow = 'write'\n"
             "expires = 2001-01-01T00:00:00Z\n"
             "[[acl]]\npath = '/cmd'\nsubject = '*'\nallow = 'read'\n");
  const char* url = await_url(serve("--config etc/node.toml --deny /cmd/fire:bob:write"));
  job_t* member = subscribe("-v -C 1 /cmd");
#define BOB "tracer-pub -c '%s?ca=etc/ca.pem&cert=etc/bob.pem&key=etc/bob.key' "
#define VIEWER "TRACER_TOKEN=opensesame0123456789 "
  expect_error(run(VIEWER "tracer-pub -c %s?ca=etc/ca.pem /cmd/go 1", url), 1, "denied");
  expect_error(run(BOB "/cmd/fire 2", url), 1, "denied");
  expect_error(run("TRACER_TOKEN=no tracer-pub -W 1 -c %s?ca=etc/ca.pem /cmd/go 3", url), 1,
               "wrong token");
  expect_ok(run(BOB "/cmd/go 4", url));
  expect(member, 0, "/cmd/go 4\n");
  expect(run(VIEWER "tracer-sub -c %s?ca=etc/ca.pem --get /cmd", url), 0, "4\n");
}

TEST(metrics_count_what_flows_and_outlive_the_peers) {
  job_t* hub = serve("--listen " AT " --web ws://:0 --hub /a -c '/we\"ird=unix://'$PWD/none");
  job_t* sub = subscribe("-c " AT " -C 100 /a");
  assert_int_equal(metric(hub, "tracer_subscriptions"), 1);
  assert_int_equal(metric(hub, "tracer_link_peers{mount=\"/net/listen1\"}"), 1);
  expect_ok(run("seq 100 | tracer-pub -c " AT " /a/x"));
  expect_ok(sub);
  expect(run("tracer-pub -c " AT " /b 1"), 1, "");
  await_metric(hub, "tracer_link_peers{mount=\"/net/listen1\"}", 0);
  assert_int_equal(metric(hub, "tracer_published_total"), 100);
  assert_int_equal(metric(hub, "tracer_link_received_total{mount=\"/net/listen1\"}"), 100);
  assert_int_equal(metric(hub, "tracer_link_delivered_total{mount=\"/net/listen1\"}"), 100);
  assert_int_equal(metric(hub, "tracer_link_refused_total{mount=\"/net/listen1\"}"), 1);
  assert_int_equal(metric(hub, "tracer_link_up{mount=\"/net/listen1\"}"), 1);
  assert_int_equal(metric(hub, "tracer_link_up{mount=\"/we\\\"ird\"}"), 0);
}

TEST(a_stop_that_leaves_values_undelivered_says_so) {
  job_t* hub = serve("--listen " AT);
  freeze(subscribe("-c " AT " /x"));
  expect_ok(run("tracer-pub -c " AT " /x 1"));
  await_err(expect(signalled(hub, SIGTERM), 3, ""), "undelivered");
}

TEST(a_mistake_in_the_flags_is_named) {
  static const char* const cases[][2] = {
      {"", "nothing to serve"},
      {"node.toml", "--config"},
      {"--listen 7470", "not a URL"},
      {"--listen nope://x", "--listen: "},
      {"--web tcp://:0", "ws://"},
      {"-c tcp://:1", "where to mount"},
      {"-c /a=tcp://:1 -c /a/b=tcp://:1", "overlaps"},
      {"-c /a=tcp://:1 --hub /a/b", "mounted at /a"},
      {"--web --grant /a:bob", "PATH:SUBJECT:RIGHTS"},
      {"--web --grant /a:bob:fly", "not a right"},
      {"--mqtt-out /a", "--mqtt"},
      {"--mqtt mqtt://:1", "what is to cross"},
      {"--mqtt mqtt://me:secret@localhost --mqtt-out /a", "no credentials"},
      {"--mqtt mqtt://:1 --mqtt-out /a=b/+", "wildcard"},
      {"--mqtt mqtt://:1 --mqtt-out /a --mqtt-out /a/b", "already"},
      {"--mqtt mqtt://:1 --mqtt-in a/+/c --mqtt-in a/b", "twice"},
      {"--mqtt 'mqtt://:1?protocol=3.1.1' --mqtt-out /a --mqtt-in a/b", "echo"},
  };
  for (size_t i = 0; i < COUNT_OF(cases); ++i) {
    expect_error(run("tracer-node %s", cases[i][0]), 2, cases[i][1]);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TOOL_TEST(a_listener_alone_is_a_hub_that_keeps_last_values_and_hides_the_domain),
      TOOL_TEST(writers_create_vertices_only_under_a_hub_and_within_the_limit),
      TOOL_TEST(through_a_gateway_each_value_arrives_once_each_way),
      TOOL_TEST(only_a_console_by_itself_is_a_gateway_unasked),
      TOOL_TEST(a_node_forwards_to_what_it_has_mounted),
      TOOL_TEST(certificates_tokens_and_acls_decide_who_may_do_what),
      TOOL_TEST(metrics_count_what_flows_and_outlive_the_peers),
      TOOL_TEST(a_stop_that_leaves_values_undelivered_says_so),
      TOOL_TEST(a_mistake_in_the_flags_is_named),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
