/* A process with no descriptors left says so, stays idle, loses nothing, and recovers. */
#include "confine.h"

/* More than opening anything takes. */
enum { PLENTY = 24, VALUES = 100 };

static const char* const schemes[] = {"tcp", "unix", "udp", "tls", "ws", "wss"};

/* It comes first, so that the libraries have yet to be loaded. */
RULE(listening_names_the_cause_at_every_step_and_leaks_nothing) {
  const long before = count_descriptors();
  for (size_t at = 0; at < COUNT(schemes); ++at) {
    tracer_status_t status = TRACER_SYSTEM;
    for (int left = 0; status < 0; ++left) {
      assert_true(left < PLENTY);
      tracer_node_t* node = disown(open_node(NULL));
      const char* url = url_to_listen(schemes[at]);
      use_up_descriptors(left);
      status = tracer_listen(node, "/in", url);
      lift_limits();
      if (status < 0) REFUSED(TRACER_SYSTEM, NO_DESCRIPTORS, status);
      if (status < 0) OK(tracer_listen(node, "/in", url));
      OK(tracer_node_close(node));
      assert_int_equal(count_descriptors(), before);
    }
  }
}

RULE(a_subscriptions_descriptor_can_be_asked_for_again) {
  wire();
  tracer_sub_t* sub = pull("/x", 0, 0);
  use_up_descriptors(1);
  REFUSED(TRACER_SYSTEM, NO_DESCRIPTORS, tracer_sub_fd(sub));
  lift_limits();
  assert_true(tracer_sub_fd(sub) >= 0);
}

RULE(clients_wait_to_be_accepted_while_the_others_are_served) {
  tracer_node_t* server = open_node(LOGGED());
  const char* url = serve_by(server, "tcp");
  tracer_vertex_t* bystander = open_bystander(server, url);
  process_t* clients[] = {spawn("first"), spawn("second")};
  tally_t* tallies[] = {NEW(tally_t), NEW(tally_t)};
  use_up_descriptors(0);
  for (size_t at = 0; at < COUNT(clients); ++at) {
    subscribe(server, text("/x%zu", at), NULL, count_sample, tallies[at]);
    OK(ORDER(clients[at], CONNECT, .text = url));
    OK(ORDER(clients[at], PUBLISH, .text = text("/far/x%zu", at), .first = 1, .last = VALUES));
  }
  EVENTUALLY(was_logged("cannot accept connections for now: " NO_DESCRIPTORS));
  assert_idle();
  ASSERT_SERVED(bystander);

  /* The second must not displace the first, whose values have yet to be read. */
  use_up_descriptors(1);
  OK(ORDER(clients[0], FLUSH));
  lift_limits();
  OK(ORDER(clients[1], FLUSH));
  for (size_t at = 0; at < COUNT(clients); ++at) {
    EVENTUALLY(tallies[at]->last == VALUES);
    ASSERT_COMPLETE(tallies[at], VALUES);
  }
}

static tracer_status_t flush(void* node) { return tracer_flush(node, PATIENCE); }

RULE(a_dialler_names_the_cause_and_keeps_what_is_published) {
  tracer_node_t* elsewhere = open_node(NULL);
  const char* urls[COUNT(schemes)];
  tracer_sub_t* subs[COUNT(schemes)];
  for (size_t at = 0; at < COUNT(schemes); ++at) {
    urls[at] = serve_by(elsewhere, schemes[at]);
    subs[at] = subscribe(elsewhere, text("/x%zu", at), NULL, NULL, NULL);
  }
  /* Opening a link reads files, and dialling comes later: a driven node waits for a caller. */
  tracer_node_t* client = open_node(NODE_OPTIONS(.flags = TRACER_NODE_DRIVEN));
  for (size_t at = 0; at < COUNT(schemes); ++at) {
    OK(tracer_connect(client, text("/%s", schemes[at]), urls[at]));
    OK(put_run(
        run_of(open_vertex(client, text("/%s/x%zu", schemes[at], at), 0), 1, VALUES, SMALL)));
  }
  use_up_descriptors(0);
  for (size_t at = 0; at < COUNT(schemes); ++at) {
    const char* mount = text("/%s", schemes[at]);
    EVENTUALLY(tracer_wait_link(client, mount, MOMENT) < 0 &&
               strstr(tracer_last_error(), NO_DESCRIPTORS));
  }
  thread_t* flushing = start(flush, client);
  assert_idle();

  lift_limits();
  OK(finish(flushing));
  for (size_t at = 0; at < COUNT(schemes); ++at) {
    tally_t* tally = NEW(tally_t);
    OK(take_through(subs[at], tally, VALUES));
    ASSERT_COMPLETE(tally, VALUES);
  }
}

/* Both ends need a few for a moment, and libwebsockets takes its own. */
RULE(a_websocket_handshake_survives_running_out_at_every_step) {
  tracer_node_t* server = open_node(NULL);
  const char* url = serve_by(server, "ws");
  tracer_vertex_t* bystander = open_bystander(server, url);
  tracer_node_t* client = open_node(NULL);
  dial(client, "/first", url);
  const long before = count_descriptors();
  for (int left = 1; left <= 6; ++left) {
    use_up_descriptors(left);
    OK(tracer_connect(client, "/far", url));
    (void)tracer_wait_link(client, "/far", MOMENT);
    ASSERT_SERVED(bystander);
    lift_limits();
    OK(tracer_wait_link(client, "/far", PATIENCE));
    OK(tracer_unmount(client, "/far"));
    EVENTUALLY(count_descriptors() == before);
  }
}

RULE(joining_either_reaches_the_members_or_fails_by_name) {
  process_t* member = spawn("member");
  OK(ORDER(member, JOIN));
  const long before = count_descriptors();
  for (int left = 0, joined = 0; joined < 3; ++left) {
    assert_true(left < PLENTY);
    tracer_node_t* node = disown(open_node(NULL));
    const char* path = text("/x%d", left);
    use_up_descriptors(left);
    const tracer_status_t status = tracer_join(node, NULL);
    if (status < 0) {
      REFUSED(TRACER_SYSTEM, NO_DESCRIPTORS, status);
      assert_null(strstr(tracer_last_error(), "TRACER_RUNTIME_DIR"));
      lift_limits();
      OK(tracer_join(node, NULL));
    } else {
      ++joined;
    }
    tracer_sub_t* sub = subscribe(node, path, NULL, NULL, NULL);
    OK(ORDER(member, PUBLISH, .text = path, .subscribers = 1, .first = 1, .last = VALUES));
    tally_t* tally = NEW(tally_t);
    OK(take_through(sub, tally, VALUES));
    ASSERT_COMPLETE(tally, VALUES);
    lift_limits();
    tracer_unsubscribe(disown(sub));
    OK(tracer_node_close(node));
    assert_int_equal(count_descriptors(), before);
  }
}

RULE(a_member_keeps_its_values_for_a_newcomer_that_it_cannot_accept) {
  tracer_node_t* node = open_node(LOGGED());
  OK(tracer_join(node, NULL));
  process_t* newcomer = spawn("newcomer");
  use_up_descriptors(0);
  OK(ORDER(newcomer, JOIN));
  OK(ORDER(newcomer, SUBSCRIBE, .text = "/x"));
  EVENTUALLY(was_logged(NO_DESCRIPTORS));
  OK(put_run(run_of(open_vertex(node, "/x", 0), 1, VALUES, SMALL)));
  assert_idle();
  REFUSED(TRACER_TIMEOUT, "newcomer", tracer_flush(node, MOMENT));

  lift_limits();
  OK(ORDER(newcomer, TAKE, .last = VALUES));
  ASSERT_COMPLETE(&newcomer->tally, VALUES);
}

RULE(a_newcomer_that_leaves_before_it_is_accepted_is_forgotten) {
  tracer_node_t* node = open_node(LOGGED());
  OK(tracer_join(node, NULL));
  process_t* newcomer = spawn("newcomer");
  use_up_descriptors(0);
  OK(ORDER(newcomer, JOIN));
  EVENTUALLY(was_logged(NO_DESCRIPTORS));
  OK(put(open_vertex(node, "/x", 0), 1));
  OK(ORDER(newcomer, EXIT));
  assert_int_equal(exit_code(newcomer), 0);
  OK(tracer_flush(node, PATIENCE));
}

/* Returns whether it was read from shared memory. */
static bool take_intact(tracer_sub_t* sub, uint64_t number) {
  tracer_sample_t sample;
  size_t taken = 0;
  OK(tracer_take(sub, &sample, 1, &taken, PATIENCE));
  assert_true(is_intact(sample.data, sample.len));
  assert_int_equal(pattern_number(sample.data), number);
  assert_int_equal(sample.lost + sample.flags, 0);
  lift_limits();
  const bool is_shared = place_of(sample.data).file != 0;
  tracer_samples_release(&sample, 1);
  return is_shared;
}

RULE(a_publisher_copies_large_values_until_it_can_share_them) {
  wire_with(LOGGED(), NULL);
  tracer_sub_t* sub = pull("/x", 0, 0);
  tracer_vertex_t* x = publisher("/x", PATIENCE);
  use_up_descriptors(0);
  OK(loan_pattern(x, MIB, 1));
  EVENTUALLY(was_logged("for want of shared memory: " NO_DESCRIPTORS));
  assert_false(take_intact(sub, 1));
  OK(loan_pattern(x, MIB, 2));
  assert_true(take_intact(sub, 2));
}

RULE(a_reader_needs_no_descriptor_for_new_shared_memory) {
  wire_with(LOGGED(), LOGGED());
  tracer_sub_t* sub = pull("/x", 0, 0);
  tracer_vertex_t* x = publisher("/x", PATIENCE);
  /* Each size is in a chunk of its own. */
  for (size_t size = 8 * KIB; size <= MIB; size *= 2) {
    tracer_loan_t* loan = NULL;
    tracer_mut_span_t span;
    OK(tracer_loan(x, size, &loan, &span));
    fill_pattern(span.data, size, size);
    use_up_descriptors(0);
    OK(tracer_loan_publish(&loan, size));
    OK(tracer_flush(rig.source, PATIENCE));
    assert_true(take_intact(sub, size));
  }
  assert_false(was_logged(" left: "));
}

RUN(CONFINED(listening_names_the_cause_at_every_step_and_leaks_nothing),
    CONFINED(a_subscriptions_descriptor_can_be_asked_for_again),
    CONFINED(clients_wait_to_be_accepted_while_the_others_are_served),
    CONFINED(a_dialler_names_the_cause_and_keeps_what_is_published),
    CONFINED(a_websocket_handshake_survives_running_out_at_every_step),
    CONFINED(joining_either_reaches_the_members_or_fails_by_name),
    CONFINED(a_member_keeps_its_values_for_a_newcomer_that_it_cannot_accept),
    CONFINED(a_newcomer_that_leaves_before_it_is_accepted_is_forgotten),
    CONFINED_ON(a_publisher_copies_large_values_until_it_can_share_them, DOMAIN),
    CONFINED_ON(a_reader_needs_no_descriptor_for_new_shared_memory, DOMAIN))
