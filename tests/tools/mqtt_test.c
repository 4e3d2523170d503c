/* The bridge, against mosquitto on loopback. */
#include <arpa/inet.h>
#include <unistd.h>

#include "shell.h"

#define BROKER "mqtt://127.0.0.1:$PORT"
#define PUB "mosquitto_pub -h 127.0.0.1 -p $PORT -q 1 "
#define SUB "mosquitto_sub -h 127.0.0.1 -p $PORT -q 1 "
#define OPEN "allow_anonymous true\n"

static void pick_port(void) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  const int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  assert_true(fd >= 0);
  assert_int_equal(bind(fd, (struct sockaddr*)&address, size), 0);
  assert_int_equal(getsockname(fd, (struct sockaddr*)&address, &size), 0);
  close(fd);
  char port[8];
  snprintf(port, sizeof port, "%d", ntohs(address.sin_port));
  setenv("PORT", port, 1);
}

static job_t* restart_broker(const char* settings) {
  job_t* broker = start(
      "echo \"user $(id -un)\nlistener $PORT 127.0.0.1\nmax_queued_messages 0\nset_tcp_nodelay "
      "true\n"
      "log_type information\nlog_type error\nlog_type subscribe\n%s\" > broker.conf; exec "
      "mosquitto -c broker.conf",
      settings);
  await_err(broker, " running");
  return broker;
}

static job_t* start_broker(const char* settings) {
  pick_port();
  return restart_broker(settings);
}

static job_t* start_bridge(const char* arguments) {
  job_t* node = start("exec tracer-node --web ws://:0 --mqtt %s", arguments);
  await_err(node, "connected to mqtt");
  return node;
}

/* Starts mosquitto_sub, and waits until the broker has its subscription. */
static job_t* listen_at(job_t* broker, const char* arguments) {
  static int count;
  char mark[32];
  snprintf(mark, sizeof mark, "listener%d ", ++count);
  job_t* sub = start("exec " SUB "-i %s %s", mark, arguments);
  await_err(broker, mark);
  return sub;
}

TEST(values_cross_both_ways_and_last_values_are_retained) {
  job_t* broker = start_broker(OPEN);
  start("exec tracer-pub --hold /sensor/early 0");
  run_until("0", "tracer-sub --get /sensor/early");
  job_t* cmd = subscribe("-v --as hex -C 2 /cmd");
  job_t* node = start_bridge(BROKER " --mqtt-out /sensor=lab/s --mqtt-in lab/+/cmd=/cmd");
  job_t* far = listen_at(broker, "-t 'lab/s/#' -F '%t %x' -C 3");
  expect_ok(
      run("tracer-pub /other 1 && printf '00ff\\n0a\\n' | tracer-pub --as hex /sensor/c++/x"));
  expect(far, 0, "lab/s/early 30\nlab/s/c%2B%2B/x 00ff\nlab/s/c%2B%2B/x 0a\n");
  expect(run(SUB "-t lab/s/+/x -F '%%r %%x' -C 1"), 0, "1 0a\n");

  expect_ok(run("printf '\\0\\377' | " PUB "-t lab/10.0.0.1/cmd/go -s && " PUB
                "-t lab/r/cmd//x -m 1 && " PUB "-t lab/r/not -m 1 && " PUB "-t lab/r/cmd -n"));
  expect(cmd, 0, "/cmd/10%2E0%2E0%2E1/cmd/go 00ff\n/cmd/r/cmd \n");
  await_err(node, "from the topic \"lab/r/cmd//x\" was refused");
  await_metric(node, "tracer_mqtt_received_total", 2);
  assert_int_equal(metric(node, "tracer_mqtt_refused_total"), 1);
  expect(signalled(node, SIGTERM), 0, "");
}

TEST(a_subtree_shared_by_two_sites_echoes_nothing) {
  job_t* broker = start_broker(OPEN);
#define BOTH_WAYS BROKER " --mqtt-out /x --mqtt-in x"
  job_t* a = start_bridge(BOTH_WAYS " --domain a");
  start_bridge(BOTH_WAYS " --domain b");
  job_t* hearers[] = {subscribe("--domain a /x"), subscribe("--domain b /x"),
                      listen_at(broker, "-t 'x/#'")};
  static const char* const steps[][2] = {
      {"tracer-pub --domain a /x/v 1", "1\n"},
      {"tracer-pub --domain b /x/v 1", "1\n1\n"},
      {PUB "-t x/v -m 2", "1\n1\n2\n"},
      {"tracer-pub --domain a /x/v 2", "1\n1\n2\n2\n"},
      {"tracer-pub --domain b /x/w 3", "1\n1\n2\n2\n3\n"},
  };
  for (size_t step = 0; step < COUNT_OF(steps); ++step) {
    expect_ok(run("%s", steps[step][0]));
    for (size_t i = 0; i < COUNT_OF(hearers); ++i) await_out(hearers[i], steps[step][1]);
  }
  for (size_t i = 0; i < COUNT_OF(hearers); ++i)
    expect(signalled(hearers[i], SIGTERM), 0, "1\n1\n2\n2\n3\n");

  /* Started again, a site gets what the other left retained, and not its own. */
  expect_ok(signalled(a, SIGTERM));
  job_t* again = subscribe("--domain a -C 2 /x");
  start_bridge(BOTH_WAYS " --domain a");
  expect_ok(run(PUB "-t x/v -m end"));
  expect(again, 0, "3\nend\n");
}

TEST(two_bridges_in_one_domain_do_not_feed_each_other) {
  start_broker(OPEN);
  job_t* nodes[] = {start_bridge(BOTH_WAYS), start_bridge(BOTH_WAYS)};
  expect_ok(run("tracer-pub /x/v 1"));
  for (size_t i = 0; i < 2; ++i) await_metric(nodes[i], "tracer_mqtt_sent_total", 1);
  job_t* sub = subscribe("-C 2 /x/end");
  expect_ok(run(PUB "-t x/end -m end"));
  expect(sub, 0, "end\nend\n");
  for (size_t i = 0; i < 2; ++i) await_metric(nodes[i], "tracer_mqtt_received_total", 1);
}

TEST(a_mounted_node_is_bridged_without_echoes) {
  job_t* broker = start_broker(OPEN);
  serve("--domain far --listen unix://$PWD/s");
  expect_ok(run("tracer-pub -c unix://$PWD/s /v 1"));
  job_t* far = listen_at(broker, "-t 'arm/#' -C 3");
  start_bridge(BROKER " -c /arm=unix://$PWD/s --mqtt-out /arm --mqtt-in arm");
  await_out(far, "1\n");
  expect_ok(run(PUB "-t arm/v -m 2"));
  run_until("2", "tracer-sub -c unix://$PWD/s --get /v");
  expect_ok(run("tracer-pub -c unix://$PWD/s /v 3"));
  expect(far, 0, "1\n2\n3\n");
}

TEST(the_bridge_survives_a_broker_restart) {
  job_t* broker = start_broker(OPEN);
  job_t* node = start_bridge(BROKER " --mqtt-out /s --mqtt-in cmd");
  expect_ok(run("tracer-pub /s/quiet kept"));
  await_metric(node, "tracer_mqtt_sent_total", 1);
  finish(signalled(broker, SIGKILL));
  await_err(node, "redialling");
  expect_ok(run("seq 5000 | tracer-pub /s/n"));
  await_metric(node, "tracer_mqtt_backlog_values", 5000);
  run_until("the MQTT broker is down: Connection refused", "tracer-ls");

  freeze(node);
  job_t* far = listen_at(restart_broker(OPEN), "-t s/n -C 5000 > got");
  signalled(node, SIGCONT);
  expect_ok(far);
  expect_ok(run("seq 5000 | cmp - got"));
  expect(run(SUB "-t s/quiet -F '%%r %%p' -C 1"), 0, "1 kept\n");
  job_t* cmd = subscribe("-C 1 /cmd");
  expect_ok(run(PUB "-t cmd -m go"));
  expect(cmd, 0, "go\n");
  assert_int_equal(metric(node, "tracer_mqtt_lost_total"), 0);
}

TEST(the_backlog_is_bounded_and_counted_and_keeps_each_last_value) {
  pick_port();
  job_t* node =
      start("exec tracer-node --web ws://:0 --mqtt " BROKER "?backlog=64KiB --mqtt-out /s");
  await_err(node, "cannot reach mqtt");
  expect_ok(run("tracer-pub /s/quiet kept && seq 20000 | tracer-pub /s/n"));
  await_err(node, "is full");
  run_until("20001",
            "tracer-sub --get /net/mqtt | tr -d , | awk '{ print $(NF - 4) + $(NF - 2) }'");
  const long lost = metric(node, "tracer_mqtt_lost_total");
  assert_in_range(lost, 19000, 19500);
  assert_in_range(metric(node, "tracer_mqtt_backlog_bytes"), 60000, 65536);

  freeze(node);
  job_t* far = listen_at(restart_broker(OPEN), "-t 's/#'");
  signalled(node, SIGCONT);
  await_out(far, "\n20000\n");
  expect(signalled(far, SIGTERM), 0, run("echo kept; seq %ld 20000", lost + 1)->out.text);
}

TEST(while_the_broker_is_there_a_full_backlog_loses_nothing) {
  job_t* broker = start_broker(OPEN);
  static const char* const options[] = {"qos=1", "qos=0", "protocol=3.1.1"};
  for (size_t i = 0; i < COUNT_OF(options); ++i) {
    char arguments[128];
    snprintf(arguments, sizeof arguments, BROKER "'?backlog=4KiB&%s' --mqtt-out /n", options[i]);
    job_t* node = start_bridge(arguments);
    job_t* far = listen_at(broker, "-t n -R -C 5000 > got");
    expect_ok(run("seq 5000 | tracer-pub /n"));
    expect_ok(far);
    expect_ok(run("seq 5000 | cmp - got"));
    expect_ok(signalled(node, SIGTERM));
  }
}

TEST(a_message_that_the_broker_will_not_take_does_not_block_the_rest) {
  job_t* broker = start_broker(OPEN "max_packet_size 1000\n");
  job_t* nodes[] = {start_bridge(BROKER " --mqtt-out /n=new"),
                    start_bridge(BROKER "?protocol=3.1.1 --mqtt-out /n=old")};
  job_t* far[] = {listen_at(broker, "-t new"), listen_at(broker, "-t old")};
  expect_ok(run("printf '%%02000d\\nafter\\n' 1 | tracer-pub /n"));
  for (size_t i = 0; i < 2; ++i) {
    await_out(far[i], "after\n");
    assert_int_equal(metric(nodes[i], "tracer_mqtt_refused_total"), 1);
  }
  await_err(nodes[1], "hangs up on it");
}

TEST(a_stop_sends_what_is_left_or_says_that_it_could_not) {
  job_t* broker = start_broker(OPEN);
  job_t* node = start_bridge(BROKER " --mqtt-out /n");
  freeze(broker);
  expect_ok(run("seq 300 | tracer-pub /n"));
  signalled(node, SIGTERM);
  signalled(broker, SIGCONT);
  expect_ok(node);
  expect(run(SUB "-t n -C 1"), 0, "300\n");

  node = start_bridge(BROKER " --mqtt-out /n");
  finish(signalled(broker, SIGKILL));
  expect_ok(run("seq 3 | tracer-pub /n"));
  await_err(expect(signalled(node, SIGTERM), 3, ""), "3 values not sent");
}

TEST(tls_and_credentials_are_checked_and_a_refusal_is_named) {
  expect_ok(run("$MAKE_CERTIFICATES c && mosquitto_passwd -c -b passwords me 'open sesame'"));
  write_file("password", "open sesame\r\n");
  write_file("acl", "user me\ntopic s/open\n");
  start_broker(
      "password_file passwords\nacl_file acl\ncafile c/ca.pem\ncertfile c/server.pem\n"
      "keyfile c/server.key\nrequire_certificate true\n");
#define SECURE "mqtts://127.0.0.1:$PORT'?username=me&cert=c/bob.pem&key=c/bob.key"
  job_t* node = start_bridge(SECURE "&ca=c/ca.pem&password_file=password' --mqtt-out /s");
  expect_ok(run("tracer-pub /s/open 1 && tracer-pub /s/shut 1"));
  await_err(node, "to the topic \"s/shut\" was refused: Not authorized");
  await_metric(node, "tracer_mqtt_sent_total", 1);

#define REFUSED(rest) \
  start("TRACER_MQTT_PASSWORD=wrong exec tracer-node --mqtt-out /s --mqtt " rest)
  await_err(REFUSED(SECURE "&ca=c/ca.pem'"), "refused: Not authorized; check username");
  await_err(REFUSED(SECURE "&ca=c/other-ca.pem'"), "certificate verify failed");
  await_err(REFUSED(SECURE "'"), "certificate verify failed");
  await_err(REFUSED("mqtts://127.0.0.1:$PORT"), "certificate verify failed");

  start_broker(OPEN "certfile c/robot.pem\nkeyfile c/robot.key\n");
  await_err(REFUSED("mqtts://127.0.0.1:$PORT?ca=c/ca.pem"), "host name verification failed");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TOOL_TEST(values_cross_both_ways_and_last_values_are_retained),
      TOOL_TEST(a_subtree_shared_by_two_sites_echoes_nothing),
      TOOL_TEST(two_bridges_in_one_domain_do_not_feed_each_other),
      TOOL_TEST(a_mounted_node_is_bridged_without_echoes),
      TOOL_TEST(the_bridge_survives_a_broker_restart),
      TOOL_TEST(the_backlog_is_bounded_and_counted_and_keeps_each_last_value),
      TOOL_TEST(while_the_broker_is_there_a_full_backlog_loses_nothing),
      TOOL_TEST(a_message_that_the_broker_will_not_take_does_not_block_the_rest),
      TOOL_TEST(a_stop_sends_what_is_left_or_says_that_it_could_not),
      TOOL_TEST(tls_and_credentials_are_checked_and_a_refusal_is_named),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
