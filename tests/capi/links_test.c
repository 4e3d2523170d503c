/* tcp:// and unix://: addresses, dialling and redialling, rights and limits. */
#include <fcntl.h>
#include <unistd.h>

#include "process.h"

static const char* port_of(const char* url) { return strrchr(url, ':') + 1; }

static void assert_carries_a_value(tracer_node_t* server, const char* url) {
  tracer_node_t* client = open_node(NULL);
  dial(client, "/far", url);
  OK(put(open_vertex(server, "/x", 0), 7));
  assert_int_equal(stored(open_vertex(client, "/far/x", 0)), 7);
  OK(tracer_node_close(disown(client)));
}

RULE(a_listener_with_no_host_takes_a_free_port_and_is_reached_by_name_or_number) {
  tracer_node_t* server = open_node(NULL);
  const char* url = listen_at(server, "/in", "tcp://:0");
  assert_string_not_equal(port_of(url), "0");
  assert_carries_a_value(server, url);
  assert_carries_a_value(server, text("tcp://127.0.0.1:%s", port_of(url)));
  assert_carries_a_value(server, text("TCP://LocalHost:%s/", port_of(url)));
  assert_carries_a_value(server, listen_at(server, "/named", "tcp://localhost:0"));
  char tiny[4];
  EXPECT(TRACER_TOO_LARGE, tracer_link_url(server, "/in", tiny, sizeof tiny));
  EXPECT(TRACER_NOT_FOUND, tracer_link_url(server, "/out", tiny, sizeof tiny));
}

RULE(ipv6_addresses_go_in_brackets) {
  if (access("/proc/net/if_inet6", F_OK) != 0) skip();
  tracer_node_t* server = open_node(NULL);
  if (tracer_listen(server, "/probe", "tcp://[::1]:0") == TRACER_SYSTEM) skip();
  const char* url = listen_at(server, "/six", "tcp://[::1]:0");
  assert_memory_equal(url, "tcp://[::1]:", 12);
  assert_carries_a_value(server, url);
  assert_carries_a_value(server,
                         text("tcp://[::1]:%s", port_of(listen_at(server, "/in", "tcp://:0"))));
}

RULE(a_bad_url_is_refused_at_once_and_leaves_the_mount_free) {
  const char* port = port_of(reserve_url());
  const char* urls[] = {
      "",
      "://",
      "tcp:",
      text("127.0.0.1:%s", port),
      text("pigeon://127.0.0.1:%s", port),
      "tcp://127.0.0.1:",
      "tcp://127.0.0.1:65536",
      "tcp://127.0.0.1:-1",
      "tcp://127.0.0.1:port",
      text("tcp://127.0.0.1:%s/path", port),
      text("tcp://127.0.0.1:%s?allow=all", port),
      text("tcp://127.0.0.1:%s?colour=red", port),
      text("tcp://::1:%s", port),
      text("tcp://[::1:%s", port),
      text("tcp://[]:%s", port),
      text("tcp://[127.0.0.1]:%s", port),
      "unix://",
      "unix://relative",
      text("unix://%s/%0400d", rig.directory, 0),
  };
  /* Nothing drives it, so it would dial nothing that it wrongly accepted. */
  tracer_node_t* node = open_node(NODE_OPTIONS(.flags = TRACER_NODE_DRIVEN));
  for (size_t at = 0; at < COUNT(urls); ++at) {
    REFUSED(TRACER_INVALID_ARGUMENT, text("%.6s", urls[at]), tracer_connect(node, "/m", urls[at]));
    EXPECT(TRACER_INVALID_ARGUMENT, tracer_listen(node, "/m", urls[at]));
  }
  REFUSED(TRACER_INVALID_ARGUMENT, "port 0", tracer_connect(node, "/m", "tcp://127.0.0.1:0"));
  OK(tracer_listen(node, "/m", reserve_url()));
}

RULE(a_mount_or_address_that_is_taken_is_refused) {
  tracer_node_t* node = open_node(NULL);
  const char* url = listen_at(node, "/in", reserve_url());
  open_vertex(node, "/vertex", 0);
  REFUSED(TRACER_IN_USE, url, tracer_listen(node, "/again", url));
  REFUSED(TRACER_IN_USE, "/in", tracer_connect(node, "/in", url));
  REFUSED(TRACER_IN_USE, "/in/below", tracer_connect(node, "/in/below", url));
  REFUSED(TRACER_IN_USE, "/vertex", tracer_connect(node, "/vertex", url));
  EXPECT(TRACER_INVALID_PATH, tracer_connect(node, "/", url));
}

RULE(a_unix_listener_replaces_only_a_dead_socket_and_removes_its_own) {
  const char* path = text("%s/socket", rig.directory);
  const char* url = text("unix://%s", path);
  tracer_node_t* server = open_node(NULL);
  process_t* first = spawn("first");
  OK(ORDER(first, LISTEN, url));
  EXPECT(TRACER_IN_USE, tracer_listen(server, "/in", url));
  slay(first);
  assert_carries_a_value(server, listen_at(server, "/in", url));
  OK(tracer_node_close(disown(server)));
  assert_int_not_equal(access(path, F_OK), 0);

  close(open(path, O_CREAT | O_CLOEXEC, 0600));
  EXPECT(TRACER_IN_USE, tracer_listen(open_node(NULL), "/in", url));
  assert_int_equal(access(path, F_OK), 0);
}

static const char* unserved_url(void) {
  return rig.route == UNIX ? text("unix://%s/socket", rig.directory) : reserve_url();
}

RULE(subscriptions_and_publishes_wait_for_a_link_each_time_it_is_down) {
  const char* url = unserved_url();
  tracer_node_t* client = open_node(NULL);
  OK(tracer_connect(client, "/far", url));
  REFUSED(TRACER_LINK_DOWN, url, tracer_wait_link(client, "/far", MOMENT));
  tally_t* heard = NEW(tally_t);
  subscribe(client, "/far/out", SUB_OPTIONS(.on_state = count_state), count_sample, heard);
  tracer_vertex_t* far = open_vertex(client, "/far/cmd", 0);

  for (long life = 1; life <= 3; ++life) {
    EVENTUALLY(heard->downs >= life - 1 && tracer_wait_link(client, "/far", 0) != TRACER_OK);
    REFUSED(TRACER_LINK_DOWN, url, (tracer_status_t)stored(far));
    OK(put_run(run_of(far, 1, 100, SMALL)));
    tracer_node_t* server = open_node(NULL);
    tracer_sub_t* commands = subscribe(server, "/cmd", NULL, NULL, NULL);
    tracer_vertex_t* out = open_vertex(server, "/out", 0);
    listen_at(server, "/in", url);

    tally_t written = {0};
    OK(take_through(commands, &written, 100));
    ASSERT_COMPLETE(&written, 100);
    OK(tracer_wait_subscribers(out, 1, PATIENCE));
    OK(put(out, life));
    OK(tracer_flush(client, PATIENCE));
    OK(tracer_node_close(disown(server)));
    ASSERT_COMPLETE(heard, life);
    assert_int_equal(heard->lives, life);
    assert_int_equal(heard->resumed, life - 1);
  }
}

RULE(publishes_queue_for_a_link_only_within_the_backlog_limit) {
  const char* url = unserved_url();
  tracer_node_t* client = open_node(NODE_OPTIONS(.backlog = 16 * KIB));
  OK(tracer_connect(client, "/far", url));
  run_t* run = run_of(open_vertex(client, "/far/x", 0), 1, 1000, KIB);
  OK(put_run(run));
  assert_in_range(run->lagged, 1000 - 16, 1000 - 2);

  tracer_node_t* server = open_node(NULL);
  tracer_sub_t* sub = subscribe(server, "/x", NULL, NULL, NULL);
  listen_at(server, "/in", url);
  tally_t tally = {0};
  OK(take_through(sub, &tally, 1000));
  ASSERT_LOSS_IS_EXACT(&tally, 1000);
}

/* `rig.source` listens with one query, and `rig.sink` dials with the other. */
static void link_with(const tracer_node_options_t* options, const char* listen_query,
                      const char* dial_query) {
  const char* url = reserve_url();
  rig.source = open_node(options);
  rig.sink = open_node(NULL);
  OK(put(open_vertex(rig.source, "/x", 0), 1));
  OK(put(open_vertex(rig.sink, "/x", 0), 1));
  listen_at(rig.source, "/in", text("%s%s", url, listen_query));
  dial(rig.sink, "/far", text("%s%s", url, dial_query));
  assert_int_equal(stored(open_vertex(rig.sink, "/far/x", 0)), 1);
}

static tracer_status_t write_through(tracer_node_t* node, const char* path, long number) {
  OK(put(open_vertex(node, path, 0), number));
  return tracer_flush(node, PATIENCE);
}

RULE(a_reader_may_read_and_subscribe_but_not_write) {
  link_with(NULL, "?allow=read", "");
  assert_int_equal(take_one(pull("/x", TRACER_SUB_CURRENT, 0)).number, 1);
  REFUSED(TRACER_DENIED, "/far/x", write_through(rig.sink, "/far/x", 2));
  assert_int_equal(stored(publisher("/x", 0)), 1);
}

RULE(on_loopback_a_client_writes_vertices_that_exist_or_are_subscribed_to) {
  link_with(NULL, "", "");
  tracer_sub_t* commands = subscribe(rig.source, "/cmd", NULL, NULL, NULL);
  OK(write_through(rig.sink, "/far/x", 2));
  assert_int_equal(stored(publisher("/x", 0)), 2);
  OK(write_through(rig.sink, "/far/cmd/new", 3));
  assert_string_equal(take_one(commands).path, "/cmd/new");

  /* Its own subscription opens nothing for creation. */
  subscribe(rig.sink, "/far/new", NULL, NULL, NULL);
  EXPECT(TRACER_NOT_FOUND, write_through(rig.sink, "/far/new/x", 4));
  EXPECT(TRACER_NOT_FOUND, stored(publisher("/new/x", 0)));
}

RULE(a_peer_that_was_dialled_may_ask_nothing) {
  link_with(NULL, "", "");
  tally_t* tally = NEW(tally_t);
  subscribe(rig.source, "/in/p0/x",
            SUB_OPTIONS(.flags = TRACER_SUB_CURRENT, .on_state = count_state), count_sample, tally);
  EVENTUALLY(tally->refusal == TRACER_DENIED);
  EXPECT(TRACER_DENIED, stored(open_vertex(rig.source, "/in/p0/x", 0)));
  EXPECT(TRACER_DENIED, write_through(rig.source, "/in/p0/x", 2));
  assert_int_equal(stored(open_vertex(rig.sink, "/x", 0)), 1);
  assert_int_equal(tally->received, 0);
}

RULE(a_peer_that_was_dialled_gets_the_rights_in_the_url) {
  link_with(NULL, "", "?allow=read");
  assert_int_equal(stored(open_vertex(rig.source, "/in/p0/x", 0)), 1);
  EXPECT(TRACER_DENIED, write_through(rig.source, "/in/p0/x", 2));
  link_with(NULL, "", "?allow=write");
  OK(write_through(rig.source, "/in/p0/x", 2));
  assert_int_equal(stored(open_vertex(rig.sink, "/x", 0)), 2);
}

RULE(a_departed_clients_name_is_not_reused) {
  link_with(NULL, "", "?allow=read");
  tracer_vertex_t* departed = open_vertex(rig.source, "/in/p0/x", 0);
  char url[TRACER_URL_MAX];
  OK(tracer_link_url(rig.source, "/in", url, sizeof url));
  OK(tracer_node_close(disown(rig.sink)));
  EVENTUALLY(stored(departed) == TRACER_LINK_DOWN);

  tracer_node_t* next = open_node(NULL);
  OK(put(open_vertex(next, "/x", 0), 2));
  dial(next, "/far", text("%s?allow=read", url));
  assert_int_equal(stored(open_vertex(next, "/far/x", 0)), 1);
  assert_int_equal(stored(open_vertex(rig.source, "/in/p1/x", 0)), 2);
  EXPECT(TRACER_LINK_DOWN, put(departed, 3));
  EXPECT(TRACER_INVALID_PATH, tracer_vertex_open(rig.source, "/in/p0/x", NULL, &departed));
}

RULE(a_network_peer_does_not_reach_the_domain) {
  link_with(NULL, "", "");
  OK(tracer_join(rig.source, NULL));
  tracer_node_t* member = open_member("member");
  tracer_sub_t* in_member = subscribe(member, "/x", NULL, NULL, NULL);
  tracer_sub_t* in_server = subscribe(rig.source, "/secret", NULL, NULL, NULL);
  tracer_sub_t* in_client = subscribe(rig.sink, "/far/secret", NULL, NULL, NULL);
  tracer_vertex_t* secret = open_vertex(member, "/secret", 0);
  OK(tracer_wait_subscribers(secret, 1, PATIENCE));
  OK(tracer_wait_subscribers(publisher("/x", 0), 1, PATIENCE));
  OK(put(secret, 5));
  assert_int_equal(take_one(in_server).number, 5);

  EXPECT(TRACER_NOT_FOUND, stored(open_vertex(rig.sink, "/far/secret", 0)));
  assert_true(stored(open_vertex(rig.sink, "/far/net/local/member/secret", 0)) < 0);
  OK(write_through(rig.sink, "/far/x", 6));
  OK(tracer_flush(rig.source, PATIENCE));
  EXPECT(TRACER_TIMEOUT, try_take(in_client, 0));
  EXPECT(TRACER_TIMEOUT, try_take(in_member, 0));
}

static void count_warnings_of_a_limit(void* count, int level, const char* message) {
  if (level == TRACER_LOG_WARNING && strstr(message, "limit")) ++*(counter_t*)count;
}

RULE(a_client_past_the_limit_is_refused_until_another_leaves) {
  counter_t* refusals = NEW(counter_t);
  link_with(NODE_OPTIONS(.max_peers = 1, .log = count_warnings_of_a_limit, .log_ctx = refusals), "",
            "");
  char url[TRACER_URL_MAX];
  OK(tracer_link_url(rig.source, "/in", url, sizeof url));
  tracer_node_t* second = open_node(NULL);
  OK(tracer_connect(second, "/far", url));
  tracer_sub_t* sub = subscribe(second, "/far/x", SUB_OPTIONS(.flags = TRACER_SUB_CURRENT), 0, 0);
  EVENTUALLY(*refusals > 0);
  assert_int_equal(stored(open_vertex(rig.sink, "/far/x", 0)), 1);
  EXPECT(TRACER_TIMEOUT, try_take(sub, 0));
  OK(tracer_node_close(disown(rig.sink)));
  assert_int_equal(take_one(sub).number, 1);
}

RULE(a_peers_subscriptions_and_new_vertices_are_limited) {
  link_with(NODE_OPTIONS(.max_per_peer = 2), "", "");
  tracer_sub_t* first = pull("/a", 0, 0);
  pull("/b", 0, 0);
  tally_t* third = NEW(tally_t);
  subscribe(rig.sink, "/far/c", SUB_OPTIONS(.on_state = count_state), count_sample, third);
  EVENTUALLY(third->refusal == TRACER_BACKPRESSURE);
  tracer_unsubscribe(disown(first));
  EVENTUALLY(third->lives == 1);

  publisher("/cmd", 0);
  subscribe(rig.source, "/cmd", NULL, NULL, NULL);
  OK(write_through(rig.sink, "/far/cmd/1", 1));
  OK(write_through(rig.sink, "/far/cmd/2", 1));
  EXPECT(TRACER_BACKPRESSURE, write_through(rig.sink, "/far/cmd/3", 1));
  OK(write_through(rig.sink, "/far/cmd/2", 2));
}

RULE(a_value_over_the_limit_is_refused_by_name) {
  wire_with(NODE_OPTIONS(.max_value = 8 * KIB, .max_frame = 2 * KIB), NULL);
  tracer_sub_t* sub = pull("/x", 0, 0);
  tracer_vertex_t* x = publisher("/x", 0);
  REFUSED(TRACER_TOO_LARGE, "8192", put_sized(x, 1, 8 * KIB + 1));
  tracer_loan_t* loan = NULL;
  tracer_mut_span_t span;
  EXPECT(TRACER_TOO_LARGE, tracer_loan(x, SIZE_MAX, &loan, &span));
  if (rig.route == WRITES) REFUSED(TRACER_TOO_LARGE, "2048", put_sized(x, 1, 2 * KIB));
  OK(put_sized(x, 2, rig.route == WRITES ? KIB : 8 * KIB));
  const taken_t taken = take_one(sub);
  assert_int_equal(taken.number, 2);
  assert_int_equal(taken.lost, 0);
}

RULE(a_value_too_large_for_a_subscribers_link_is_reported_lost) {
  wire_with(NODE_OPTIONS(.max_frame = 2 * KIB), NULL);
  tally_t* tally = NEW(tally_t);
  hear("/x", SUB_OPTIONS(.on_state = count_state), count_sample, tally);
  tracer_vertex_t* x = publisher("/x", 0);
  EXPECT(TRACER_LAGGED, put_sized(x, 1, 4 * KIB));
  EVENTUALLY(tally->lags == 1);
  OK(put(x, 2));
  EVENTUALLY(tally->last == 2);
  ASSERT_LOSS_IS_EXACT(tally, 2);
}

RULE(a_frame_over_the_receivers_limit_costs_only_that_connection_and_is_reported) {
  link_with(NODE_OPTIONS(.max_frame = 2 * KIB), "", "");
  OK(put_sized(open_vertex(rig.sink, "/far/x", 0), 2, 4 * KIB));
  EXPECT(TRACER_LINK_DOWN, tracer_flush(rig.sink, PATIENCE));
  assert_int_equal(stored(publisher("/x", 0)), 1);
  OK(write_through(rig.sink, "/far/x", 3));
  assert_int_equal(stored(publisher("/x", 0)), 3);
}

RULE(a_request_that_is_never_answered_times_out) {
  const char* url =
      listen_at(open_node(NODE_OPTIONS(.flags = TRACER_NODE_DRIVEN)), "/in", reserve_url());
  tracer_node_t* client = open_node(NODE_OPTIONS(.request_timeout_ns = MOMENT));
  dial(client, "/far", url);
  const tracer_value_t* value = NULL;
  REFUSED(TRACER_TIMEOUT, "/far",
          tracer_read(open_vertex(client, "/far/x", 0), TRACER_FOREVER, &value));
}

RUN(TEST(a_listener_with_no_host_takes_a_free_port_and_is_reached_by_name_or_number),
    TEST(ipv6_addresses_go_in_brackets),
    TEST(a_bad_url_is_refused_at_once_and_leaves_the_mount_free),
    TEST(a_mount_or_address_that_is_taken_is_refused),
    TEST(a_unix_listener_replaces_only_a_dead_socket_and_removes_its_own),
    ON(subscriptions_and_publishes_wait_for_a_link_each_time_it_is_down, TCP),
    ON(subscriptions_and_publishes_wait_for_a_link_each_time_it_is_down, UNIX),
    ON(publishes_queue_for_a_link_only_within_the_backlog_limit, TCP),
    ON(publishes_queue_for_a_link_only_within_the_backlog_limit, UNIX),
    ON(a_reader_may_read_and_subscribe_but_not_write, TCP),
    TEST(on_loopback_a_client_writes_vertices_that_exist_or_are_subscribed_to),
    TEST(a_peer_that_was_dialled_may_ask_nothing),
    TEST(a_peer_that_was_dialled_gets_the_rights_in_the_url),
    TEST(a_departed_clients_name_is_not_reused), TEST(a_network_peer_does_not_reach_the_domain),
    TEST(a_client_past_the_limit_is_refused_until_another_leaves),
    ON(a_peers_subscriptions_and_new_vertices_are_limited, TCP),
    TEST(a_value_over_the_limit_is_refused_by_name),
    ON(a_value_over_the_limit_is_refused_by_name, DOMAIN),
    ON(a_value_over_the_limit_is_refused_by_name, WRITES),
    ON(a_value_too_large_for_a_subscribers_link_is_reported_lost, TCP),
    TEST(a_frame_over_the_receivers_limit_costs_only_that_connection_and_is_reported),
    TEST(a_request_that_is_never_answered_times_out))
