/* What tracer_inspect and tracer_list tell of a running system. */
#include "line.h"

typedef struct {
  tracer_record_t records[64];
  size_t count;
} report_t;

static void keep(void* ctx, const tracer_record_t* given) {
  report_t* report = ctx;
  if (report->count == COUNT(report->records)) return;
  tracer_record_t* kept = &report->records[report->count++];
  *kept = *given;
  const char** texts[] = {&kept->node,    &kept->path,    &kept->peer,   &kept->transport,
                          &kept->address, &kept->subject, &kept->rights, &kept->fault};
  for (size_t at = 0; at < COUNT(texts); ++at) *texts[at] = text("%s", *texts[at]);
  if (given->value.len != 0) {
    kept->value.data = memcpy(scratch(given->value.len), given->value.data, given->value.len);
  }
}

static const report_t* inspect(tracer_node_t* node, const char* path, uint32_t kinds) {
  report_t* report = NEW(report_t);
  OK(tracer_inspect(node, path, kinds, PATIENCE, keep, report));
  return report;
}

static const tracer_record_t* find(const report_t* report, uint32_t kind, const char* owner,
                                   const char* path) {
  for (size_t at = 0; at < report->count; ++at) {
    const tracer_record_t* record = &report->records[at];
    if (record->kind == kind && !strcmp(record->node, owner) && !strcmp(record->path, path))
      return record;
  }
  return NULL;
}

/* The one record of `kind` that `node` has of its own at `path`. */
static const tracer_record_t* own(tracer_node_t* node, uint32_t kind, const char* path) {
  const tracer_record_t* record = find(inspect(node, "/", kind), kind, "/", path);
  assert_non_null(record);
  return record;
}

static void add_name(void* names, const char* name) {
  *(const char**)names = text("%s %s", *(const char**)names, name);
}

RULE(a_remote_tree_comes_with_its_values_and_counts) {
  LAY(.near_may = "read");
  OK(put_run(run_of(open_vertex(line.far, "/s/large", 0), 1, 3, 5000)));
  open_vertex(line.far, "/s/a/empty", 0);
  subscribe(line.far, "/s/a", NULL, NULL, NULL);

  const report_t* report = inspect(line.near, over(""), TRACER_INSPECT_ALL);
  const tracer_record_t* large = find(report, TRACER_RECORD_VERTEX, over(""), "/s/large");
  assert_int_equal(large->published, 3);
  assert_int_equal(large->subscribers, 0);
  assert_int_equal(large->value_type, TRACER_TLV_VALUE);
  assert_int_equal(large->value_len, 5000);
  assert_int_equal(large->value.len, 128);
  assert_int_equal(number_in(large->value.data), 3);
  const tracer_record_t* empty = find(report, TRACER_RECORD_VERTEX, over(""), "/s/a/empty");
  assert_int_equal(empty->published | empty->value_type, 0);
  assert_int_equal(empty->subscribers, 1);

  report = inspect(line.near, over("/s"), TRACER_RECORD_VERTEX | TRACER_INSPECT_SHALLOW);
  assert_int_equal(report->count, 4);
  assert_int_equal(find(report, TRACER_RECORD_VERTEX, over(""), "/s/large")->value.len, 0);
  const char* names = "";
  OK(tracer_list(line.near, over("/s"), add_name, (void*)&names));
  assert_string_equal(names, " a large");
  EXPECT(TRACER_NOT_FOUND, tracer_list(line.near, over("/t"), add_name, (void*)&names));
}

RULE(a_gateway_names_the_owners_and_keeps_to_its_acls) {
  LAY(.far = NODE_OPTIONS(.name = "gate", .flags = TRACER_NODE_GATEWAY));
  OK(tracer_join(line.far, NULL));
  tracer_node_t* member = open_member("one");
  OK(put(open_vertex(member, "/open", 0), 1));
  OK(put(open_vertex(member, "/secret", 0), 1));
  const char* owner = over("/net/local/one");
  EVENTUALLY(find(inspect(line.near, over(""), 1), TRACER_RECORD_VERTEX, owner, "/secret"));
  assert_int_equal(stored(open_vertex(line.near, over("/net/local/one/secret"), 0)), 1);

  const tracer_acl_entry_t members = {TRACER_DOMAIN_MEMBERS, TRACER_RIGHT_READ, 0, 0};
  OK(tracer_set_acl(open_vertex(line.far, "/secret", 0), &members, 1));
  const report_t* report = NULL;
  EVENTUALLY(find(report = inspect(line.near, over(""), 1), TRACER_RECORD_VERTEX, owner, "/open"));
  assert_null(find(report, TRACER_RECORD_VERTEX, owner, "/secret"));
  assert_null(find(report, TRACER_RECORD_VERTEX, over(""), "/secret"));
  assert_int_equal(stored(open_vertex(line.near, over("/net/local/one/secret"), 0)), TRACER_DENIED);
  assert_non_null(
      find(inspect(member, "/", 1), TRACER_RECORD_VERTEX, "/net/local/gate", "/secret"));
}

RULE(without_a_gateway_nothing_of_the_domain_shows) {
  LAY();
  OK(tracer_join(line.far, NULL));
  subscribe(open_member("one"), "/x", NULL, NULL, NULL);
  const report_t* report = inspect(line.near, "/far", TRACER_INSPECT_ALL);
  assert_non_null(find(report, TRACER_RECORD_LINK, "/far", "/in/p0"));
  for (size_t at = 0; at < report->count; ++at) {
    const tracer_record_t* record = &report->records[at];
    assert_null(strstr(text("%s %s %s", record->node, record->path, record->peer), "local"));
  }
}

RULE(a_stopped_member_is_named_with_what_it_has_missed) {
  tracer_node_t* node = open_member("source");
  process_t* sink = spawn("sink");
  OK(ORDER(sink, JOIN));
  OK(ORDER(sink, SUBSCRIBE, .text = "/x", .size = 64 * KIB));
  tracer_vertex_t* vertex = open_vertex(node, "/x", 0);
  OK(tracer_wait_subscribers(vertex, 1, PATIENCE));
  stop(sink);
  OK(put_run(run_of(vertex, 1, 1000, KIB)));

  report_t* report = NEW(report_t);
  OK(tracer_inspect(node, "/x", TRACER_INSPECT_ALL, MOMENT, keep, report));
  EXPECT(TRACER_TIMEOUT, find(report, TRACER_RECORD_NODE, "/net/local/sink", "/x")->status);
  const tracer_record_t* feed = find(report, TRACER_RECORD_FEED, "/", "/x");
  assert_string_equal(feed->peer, "/net/local/sink");
  EXPECT(TRACER_BACKPRESSURE, feed->status);
  assert_int_equal(feed->delivered + feed->backlog + feed->lost, 1000);
  assert_int_equal(feed->bytes_sent, feed->delivered * KIB);

  resume(sink);
  OK(ORDER(sink, TAKE, .last = 1000));
  const tracer_record_t* heard = find(inspect(node, "/x", TRACER_RECORD_SUBSCRIPTION),
                                      TRACER_RECORD_SUBSCRIPTION, "/net/local/sink", "/x");
  assert_true(sink->tally.lost > 0);
  assert_int_equal(feed->lost, sink->tally.lost);
  assert_int_equal(heard->lost, sink->tally.lost);
  assert_int_equal(heard->received, sink->tally.received);
}

RULE(a_subscription_that_is_not_drained_shows_its_backlog) {
  tracer_node_t* node = open_node(NULL);
  subscribe(node, "/x", SUB_OPTIONS(.backlog = 16 * KIB), NULL, NULL);
  OK(put_run(run_of(open_vertex(node, "/x", 0), 1, 1000, SMALL)));
  const tracer_record_t* record = own(node, TRACER_RECORD_SUBSCRIPTION, "/x");
  assert_true(record->lost > 0);
  EXPECT(TRACER_BACKPRESSURE, record->status);
  assert_int_equal(record->backlog + record->lost, 1000);
}

RULE(a_mistyped_path_shows_as_a_subscription_or_a_refused_write) {
  LAY();
  HEAR(line.near, over("/sensr"), NULL, NEW(tally_t));
  assert_string_equal(own(line.far, TRACER_RECORD_FEED, "/sensr")->peer, "/in/p0");
  EXPECT(TRACER_NOT_FOUND, write_number(open_vertex(line.near, over("/cmnd"), 0), 1));
  assert_string_equal(own(line.far, TRACER_RECORD_LINK, "/in/p0")->fault,
                      "/in/p0 could not write /cmnd: path::not_found");
}

RULE(a_dead_link_shows_its_cause) {
  tracer_node_t* node = open_node(NULL);
  const char* url = reserve_url();
  OK(tracer_connect(node, "/far", text("%s?allow=read", url)));
  subscribe(node, "/far/x", NULL, NULL, NULL);
  EVENTUALLY(own(node, TRACER_RECORD_LINK, "/far")->redials >= 2);
  const tracer_record_t* link = own(node, TRACER_RECORD_LINK, "/far");
  assert_int_equal(link->state, TRACER_LINK_DIALLING);
  assert_string_equal(link->address, url);
  assert_string_equal(link->transport, "tcp");
  assert_string_equal(link->fault, "Connection refused");
  const report_t* report = inspect(node, "/", TRACER_RECORD_SUBSCRIPTION);
  EXPECT(TRACER_LINK_DOWN, find(report, TRACER_RECORD_SUBSCRIPTION, "/", "/far/x")->status);
}

static void count_warning(void* count, int level, const char* message) {
  if (level == TRACER_LOG_WARNING && strstr(message, "access::denied")) ++*(counter_t*)count;
}

RULE(a_listener_remembers_a_denied_peer_that_has_left) {
  counter_t* warnings = NEW(counter_t);
  LAY(.far = NODE_OPTIONS(.log = count_warning, .log_ctx = warnings), .near_may = "read");
  tracer_vertex_t* vertex = open_vertex(line.far, "/x", 0);
  tracer_sub_t* sub = HEAR(line.near, over("/x"), NULL, NEW(tally_t));
  OK(put_run(run_of(vertex, 1, 10, SMALL)));
  OK(take_through(sub, NEW(tally_t), 10));
  tracer_vertex_t* remote = open_vertex(line.near, over("/x"), 0);
  for (int tries = 0; tries < 3; ++tries) EXPECT(TRACER_DENIED, write_number(remote, 1));
  const tracer_record_t* client = own(line.far, TRACER_RECORD_LINK, "/in/p0");
  assert_string_equal(client->rights, "read");
  assert_non_null(strstr(client->address, "127.0.0.1:"));
  assert_true(client->bytes_sent > 10 * SMALL && client->bytes_received > 3 * SMALL);

  OK(tracer_unmount(line.near, "/far"));
  EVENTUALLY(tracer_link_state(line.far, "/in/p0") == TRACER_NOT_FOUND);
  const tracer_record_t* listener = own(line.far, TRACER_RECORD_LINK, "/in");
  assert_int_equal(listener->refused, 3);
  assert_int_equal(listener->delivered, 10);
  assert_true(listener->bytes_sent >= client->bytes_sent);
  assert_string_equal(listener->fault,
                      "/in/p0 could not write /x: access::denied; its rights are read");
  assert_int_equal(*warnings, 1);
}

RULE(a_hubs_limit_outlasts_connections_and_retiring_makes_room) {
  LAY(.far = NODE_OPTIONS(.max_vertices = 3));
  const tracer_vertex_options_t open = {sizeof open, .flags = TRACER_VERTEX_PEERS_CREATE};
  tracer_vertex_t* hub = NULL;
  OK(tracer_vertex_open(line.far, "/hub", &open, &hub));
  tracer_vertex_close(hub);
  OK(write_number(open_vertex(line.near, "/far/hub/a/b", 0), 1));
  dial(line.near, "/again", line.urls[1]);
  tracer_vertex_t* another = open_vertex(line.near, "/again/hub/c", 0);
  EXPECT(TRACER_BACKPRESSURE, write_number(another, 1));
  assert_non_null(strstr(own(line.far, TRACER_RECORD_LINK, "/in")->fault, "limit of vertices"));
  OK(tracer_retire(line.far, "/hub/a"));
  OK(write_number(another, 1));
}

RUN(ACROSS(a_remote_tree_comes_with_its_values_and_counts, 0),
    ACROSS(a_remote_tree_comes_with_its_values_and_counts, 1),
    ACROSS(a_gateway_names_the_owners_and_keeps_to_its_acls, 0),
    ACROSS(without_a_gateway_nothing_of_the_domain_shows, 0),
    TEST(a_stopped_member_is_named_with_what_it_has_missed),
    TEST(a_subscription_that_is_not_drained_shows_its_backlog),
    ACROSS(a_mistyped_path_shows_as_a_subscription_or_a_refused_write, 0),
    TEST(a_dead_link_shows_its_cause), ACROSS(a_listener_remembers_a_denied_peer_that_has_left, 0),
    ACROSS(a_hubs_limit_outlasts_connections_and_retiring_makes_room, 0))
