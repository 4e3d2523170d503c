/* Peers that stop, die and come back, and the signals that go with it. */
#include <signal.h>
#include <unistd.h>

#include "process.h"

#define SIZE (4 * KIB)
#define BACKLOG (256 * KIB)

/* Opens `rig.source` for other processes to reach. Returns its URL, or NULL in a domain. */
static const char* serve(const tracer_node_options_t* options) {
  rig.source = open_node(options);
  if (rig.route != DOMAIN) return listen_at(rig.source, "/in", reserve_url());
  OK(tracer_join(rig.source, NULL));
  return NULL;
}

static process_t* spawn_subscriber(const char* name, const char* url) {
  process_t* process = spawn(name);
  OK(url ? ORDER(process, CONNECT, url) : ORDER(process, JOIN));
  OK(ORDER(process, SUBSCRIBE, at_sink("/x")));
  return process;
}

/* Opens `rig.sink`, and returns the URL at which it expects a publisher, or NULL in a domain. */
static const char* expect_publisher(void) {
  rig.sink = open_node(NULL);
  const char* url = rig.route == DOMAIN ? NULL : reserve_url();
  OK(url ? tracer_connect(rig.sink, "/far", url) : tracer_join(rig.sink, NULL));
  return url;
}

static process_t* spawn_publisher(const char* url, long first, long last) {
  process_t* process = spawn("publisher");
  OK(url ? ORDER(process, LISTEN, url) : ORDER(process, JOIN));
  OK(ORDER(process, PUBLISH, "/x", .subscribers = 1, .first = first, .last = last));
  return process;
}

RULE(a_stopped_subscriber_holds_nobody_up_and_is_told_exactly_what_it_missed) {
  /* Ten times its backlog, on top of all that the link may hold. */
  enum { STEP = 32, LAST = (10 * BACKLOG + 10 * MIB) / SIZE };
  const char* url = serve(NODE_OPTIONS(.backlog = BACKLOG));
  process_t* stopped = spawn_subscriber("stopped", url);
  process_t* running = spawn_subscriber("running", url);
  tracer_vertex_t* x = publisher("/x", 0);
  OK(tracer_wait_subscribers(x, 2, PATIENCE));
  stop(stopped);

  long lagged = 0;
  for (long last = STEP; last <= LAST; last += STEP) {
    run_t* run = run_of(x, last - STEP + 1, last, SIZE);
    OK(put_run(run));
    lagged += run->lagged;
    OK(ORDER(running, TAKE, .last = last));
  }
  ASSERT_COMPLETE(&running->tally, LAST);
  REFUSED(TRACER_TIMEOUT, url ? "/in/p0" : "/net/local/stopped",
          put_sized(publisher("/x", MOMENT), 0, SIZE));

  resume(stopped);
  OK(ORDER(stopped, TAKE, .last = LAST));
  ASSERT_LOSS_IS_EXACT(&stopped->tally, LAST);
  assert_true(lagged > stopped->tally.lost);
  OK(tracer_flush(rig.source, PATIENCE));
}

RULE(a_killed_subscriber_harms_nobody_and_frees_a_waiting_publisher) {
  enum { LAST = 12 * MIB / SIZE };
  const char* url = serve(NODE_OPTIONS(.backlog = BACKLOG));
  process_t* doomed = spawn_subscriber("doomed", url);
  process_t* running = spawn_subscriber("running", url);
  tracer_vertex_t* x = publisher("/x", 5 * MOMENT);
  OK(tracer_wait_subscribers(x, 2, PATIENCE));
  stop(doomed);
  long accepted = 0;
  while (put_sized(x, accepted + 1, SIZE) == TRACER_OK) ++accepted;
  thread_t* waiter =
      start(put_run, run_of(publisher("/x", TRACER_FOREVER), accepted + 1, LAST, SIZE));
  slay(doomed);
  OK(ORDER(running, TAKE, .last = LAST));
  OK(finish(waiter));
  ASSERT_COMPLETE(&running->tally, LAST);
}

RULE(a_flush_reports_a_link_that_broke_with_values_on_their_way) {
  process_t* server = spawn("server");
  const char* url = reserve_url();
  OK(ORDER(server, LISTEN, url));
  OK(ORDER(server, SUBSCRIBE, "/x"));
  tracer_node_t* node = open_node(NULL);
  dial(node, "/far", url);
  stop(server);
  OK(put(open_vertex(node, "/far/x", 0), 1));
  REFUSED(TRACER_TIMEOUT, "/far", tracer_flush(node, MOMENT));
  slay(server);
  REFUSED(TRACER_LINK_DOWN, "/far", tracer_flush(node, PATIENCE));
  OK(tracer_flush(node, PATIENCE));
}

RULE(a_killed_publisher_is_reported_and_heard_again_when_it_restarts) {
  const char* url = expect_publisher();
  tally_t* tally = NEW(tally_t);
  subscribe(rig.sink, at_sink("/x"), SUB_OPTIONS(.on_state = count_state), count_sample, tally);
  process_t* first = spawn_publisher(url, 1, 10);
  EVENTUALLY(tally->last == 10);
  const long downs = tally->downs;
  assert_int_equal(tally->resumed, 0);
  slay(first);
  EVENTUALLY(tally->downs == downs + 1);

  spawn_publisher(url, 11, 20);
  EVENTUALLY(tally->last == 20);
  ASSERT_COMPLETE(tally, 20);
  assert_int_equal(tally->resumed, 1);
  assert_int_equal(tally->lives, 2);
}

RULE(closing_from_atexit_delivers_what_was_published) {
  const char* url = expect_publisher();
  tally_t* tally = NEW(tally_t);
  subscribe(rig.sink, at_sink("/x"), NULL, count_sample, tally);
  process_t* process = spawn_publisher(url, 1, 20000);
  OK(ORDER(process, EXIT));
  assert_int_equal(exit_code(process), 0);
  ASSERT_COMPLETE(tally, 20000);
}

RULE(joining_goes_on_without_a_stopped_member_which_then_catches_up) {
  process_t* member = spawn_subscriber("sleeper", NULL);
  stop(member);
  tracer_node_t* node = open_member("late");
  OK(put_run(run_of(open_vertex(node, "/x", 0), 1, 100, SMALL)));
  OK(put(open_vertex(node, "/unwanted", 0), -1));
  REFUSED(TRACER_TIMEOUT, "sleeper", tracer_flush(node, MOMENT));
  resume(member);
  OK(put_run(run_of(open_vertex(node, "/x", 0), 101, 5000, SMALL)));
  OK(ORDER(member, TAKE, .last = 5000));
  ASSERT_COMPLETE(&member->tally, 5000);
  OK(tracer_flush(node, PATIENCE));
}

RULE(a_member_stopped_since_before_the_join_is_told_exactly_what_it_missed) {
  process_t* member = spawn_subscriber("sleeper", NULL);
  stop(member);
  serve(NODE_OPTIONS(.backlog = BACKLOG));
  OK(put_run(run_of(publisher("/x", 0), 1, 1000, SIZE)));
  resume(member);
  OK(ORDER(member, TAKE, .last = 1000));
  ASSERT_LOSS_IS_EXACT(&member->tally, 1000);
}

RULE(subscribing_goes_on_without_a_stopped_peer_which_is_then_heard) {
  const char* url = expect_publisher();
  process_t* process = spawn("sleeper");
  OK(url ? ORDER(process, LISTEN, url) : ORDER(process, JOIN));
  if (url) OK(tracer_wait_link(rig.sink, "/far", PATIENCE));
  stop(process);
  tracer_sub_t* sub = subscribe(rig.sink, at_sink("/x"), NULL, NULL, NULL);
  const tracer_value_t* value = NULL;
  REFUSED(TRACER_TIMEOUT, "did not answer",
          tracer_read(open_vertex(rig.sink, at_sink("/x"), 0), MOMENT, &value));
  resume(process);
  OK(ORDER(process, PUBLISH, "/x", .subscribers = 1, .first = 1, .last = 1));
  assert_int_equal(take_one(sub).number, 1);
}

/* With SIGPIPE at its default, writing to the dead peer would end this program. */
RULE(signals_are_left_as_they_were_even_when_a_peer_dies) {
  assert_true(signal(SIGPIPE, SIG_DFL) != SIG_ERR);
  struct sigaction before[NSIG] = {0};
  sigset_t mask_before;
  sigprocmask(SIG_SETMASK, NULL, &mask_before);
  for (int signal = 1; signal < NSIG; ++signal) sigaction(signal, NULL, &before[signal]);

  const char* url = serve(NODE_OPTIONS(.flags = TRACER_NODE_DRIVEN));
  open_member("threaded");
  process_t* doomed = spawn_subscriber("doomed", url);
  tracer_vertex_t* x = publisher("/x", 0);
  OK(tracer_wait_subscribers(x, 1, PATIENCE));
  /* Nothing drives the node now, so it learns of the death only by writing. */
  slay(doomed);
  OK(put_run(run_of(x, 1, 1000, SIZE)));

  sigset_t mask;
  sigprocmask(SIG_SETMASK, NULL, &mask);
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction after = {0};
    sigaction(signal, NULL, &after);
    assert_true(after.sa_handler == before[signal].sa_handler);
    assert_int_equal(sigismember(&mask, signal), sigismember(&mask_before, signal));
  }
}

/* An I/O thread that did not block it would be ended by it, and the program with it. */
RULE(a_signal_that_the_application_blocks_waits_for_the_application) {
  wire();
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGUSR2);
  assert_int_equal(pthread_sigmask(SIG_BLOCK, &set, NULL), 0);
  assert_int_equal(kill(getpid(), SIGUSR2), 0);
  pull("/x", 0, 0);
  assert_int_equal(sigtimedwait(&set, NULL, &(struct timespec){0}), SIGUSR2);
  assert_int_equal(pthread_sigmask(SIG_UNBLOCK, &set, NULL), 0);
}

RUN(ON_LINKS(a_stopped_subscriber_holds_nobody_up_and_is_told_exactly_what_it_missed),
    ON_LINKS(a_killed_subscriber_harms_nobody_and_frees_a_waiting_publisher),
    TEST(a_flush_reports_a_link_that_broke_with_values_on_their_way),
    ON_LINKS(a_killed_publisher_is_reported_and_heard_again_when_it_restarts),
    ON_LINKS(closing_from_atexit_delivers_what_was_published),
    ON(joining_goes_on_without_a_stopped_member_which_then_catches_up, DOMAIN),
    ON(a_member_stopped_since_before_the_join_is_told_exactly_what_it_missed, DOMAIN),
    ON_LINKS(subscribing_goes_on_without_a_stopped_peer_which_is_then_heard),
    ON_LINKS(signals_are_left_as_they_were_even_when_a_peer_dies),
    ON(a_signal_that_the_application_blocks_waits_for_the_application, DOMAIN))
