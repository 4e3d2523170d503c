/* Fitting into an application's own loop: driven nodes, and subscriptions as descriptors. */
#include <poll.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "numbers.h"

static bool is_readable(int fd, int64_t timeout_ns) {
  struct pollfd wanted = {.fd = fd, .events = POLLIN};
  return poll(&wanted, 1, (int)(timeout_ns / 1000000)) == 1;
}

/* The node is polled only when its descriptor says so. */
#define DRIVE_UNTIL(node, condition)                          \
  while (!(condition)) {                                      \
    assert_true(is_readable(tracer_node_fd(node), PATIENCE)); \
    (void)tracer_node_poll(node, 0);                          \
  }

#define DRIVEN NODE_OPTIONS(.flags = TRACER_NODE_DRIVEN)

typedef struct {
  tally_t tally;
  pthread_t driver;
  counter_t strays;
} homebody_t;

static void count_at_home(void* ctx, const tracer_sample_t* sample) {
  homebody_t* homebody = ctx;
  homebody->strays += !pthread_equal(pthread_self(), homebody->driver);
  count_sample(&homebody->tally, sample);
}

static tracer_status_t wait_then_put_run(void* ctx) {
  const tracer_status_t status = tracer_wait_subscribers(((run_t*)ctx)->vertex, 1, PATIENCE);
  return status < 0 ? status : put_run(ctx);
}

RULE(a_driven_node_receives_only_on_the_thread_that_polls_it) {
  wire_with(NULL, DRIVEN);
  (void)tracer_node_poll(rig.sink, 0);
  homebody_t* homebody = NEW(homebody_t);
  homebody->driver = pthread_self();
  subscribe(rig.sink, at_sink("/x"), SUB_OPTIONS(.backlog = 64 * KIB), count_at_home, homebody);
  start(wait_then_put_run, run_of(publisher("/x", PATIENCE), 1, 5000, KIB));
  DRIVE_UNTIL(rig.sink, homebody->tally.last == 5000);
  ASSERT_COMPLETE(&homebody->tally, 5000);
  assert_int_equal(homebody->strays, 0);
}

RULE(a_driven_node_sends_the_tail_of_a_burst_and_then_has_no_work) {
  rig.source = open_node(DRIVEN);
  rig.sink = open_node(NULL);
  dial(rig.sink, "/far", listen_at(rig.source, "/in", reserve_url()));
  tracer_sub_t* sub = subscribe(rig.sink, "/far/x", NULL, NULL, NULL);
  tracer_vertex_t* x = publisher("/x", 0);
  DRIVE_UNTIL(rig.source, tracer_wait_subscribers(x, 1, 0) == TRACER_OK);
  OK(put_run(run_of(x, 1, 5000, SMALL)));
  DRIVE_UNTIL(rig.source, tracer_flush(rig.source, 0) == TRACER_OK);
  tally_t tally = {0};
  OK(take_through(sub, &tally, 5000));
  ASSERT_COMPLETE(&tally, 5000);
  EVENTUALLY(tracer_node_poll(rig.source, MOMENT) == TRACER_TIMEOUT);
}

RULE(a_driven_nodes_descriptor_wakes_it_to_redial) {
  const char* url = reserve_url();
  tracer_node_t* client = open_node(DRIVEN);
  OK(tracer_connect(client, "/far", url));
  DRIVE_UNTIL(client, tracer_wait_link(client, "/far", 0) == TRACER_LINK_DOWN &&
                          strstr(tracer_last_error(), "refused"));
  listen_at(open_node(NULL), "/in", url);
  DRIVE_UNTIL(client, tracer_wait_link(client, "/far", 0) == TRACER_OK);
}

static tracer_status_t read_seven(void* vertex) { return stored(vertex) == 7 ? TRACER_OK : -1; }

RULE(the_driving_thread_may_not_wait_but_others_may_and_closing_flushes) {
  wire_with(NULL, DRIVEN);
  OK(put(publisher("/x", 0), 7));
  tracer_sub_t* commands = subscribe(rig.source, "/cmd", NULL, NULL, NULL);
  tracer_vertex_t* command = open_vertex(rig.sink, at_sink("/cmd"), 0);
  tracer_vertex_t* x = open_vertex(rig.sink, at_sink("/x"), 0);
  OK(tracer_wait_subscribers(command, 1, PATIENCE));
  (void)tracer_node_poll(rig.sink, 0);
  EXPECT(TRACER_WOULD_BLOCK, stored(x));
  EXPECT(TRACER_WOULD_BLOCK, try_take(subscribe(rig.sink, "/y", NULL, NULL, NULL), PATIENCE));

  thread_t* reader = start(read_seven, x);
  EVENTUALLY((tracer_node_poll(rig.sink, 0), has_ended(reader)));
  OK(finish(reader));
  OK(put_run(run_of(command, 1, 1000, 4 * KIB)));
  EXPECT(TRACER_WOULD_BLOCK, tracer_flush(rig.sink, PATIENCE));
  OK(tracer_node_close(disown(rig.sink)));
  tally_t tally = {0};
  OK(take_through(commands, &tally, 1000));
  ASSERT_COMPLETE(&tally, 1000);
}

static tracer_status_t poll_until_closed(void* node) {
  tracer_status_t status = TRACER_OK;
  while (status == TRACER_OK) status = tracer_node_poll(node, TRACER_FOREVER);
  return status;
}

RULE(shutting_down_ends_a_poll) {
  tracer_node_t* node = open_node(DRIVEN);
  thread_t* driver = start_blocked(poll_until_closed, node);
  tracer_node_shutdown(node);
  EXPECT(TRACER_CLOSED, finish(driver));
}

static void close_sink(void* ctx, const tracer_sample_t* sample) {
  if (tracer_node_close(rig.sink) == TRACER_OK) count_sample(ctx, sample);
}

RULE(a_close_from_a_callback_is_complete_when_the_poll_returns) {
  wire_with(NULL, DRIVEN);
  tally_t* tally = NEW(tally_t);
  (void)tracer_node_poll(rig.sink, 0);
  subscribe(disown(rig.sink), at_sink("/x"), SUB_OPTIONS(.release = count_release), close_sink,
            tally);
  start(wait_then_put_run, run_of(publisher("/x", 0), 1, 3, SMALL));
  DRIVE_UNTIL(rig.sink, tally->received != 0);
  assert_int_equal(tally->received, 1);
  assert_int_equal(tally->released, 1);
}

RULE(only_a_driven_node_can_be_polled_and_only_a_pull_subscription_taken_from) {
  tracer_node_t* node = open_node(NULL);
  REFUSED(TRACER_INVALID_ARGUMENT, "TRACER_NODE_DRIVEN", tracer_node_fd(node));
  EXPECT(TRACER_INVALID_ARGUMENT, tracer_node_poll(node, 0));
  tracer_sub_t* sub = subscribe(node, "/x", NULL, count_sample, NEW(tally_t));
  EXPECT(TRACER_INVALID_ARGUMENT, tracer_sub_fd(sub));
  EXPECT(TRACER_INVALID_ARGUMENT, try_take(sub, 0));
}

RULE(a_subscriptions_descriptor_is_readable_while_a_take_would_succeed) {
  wire();
  tracer_sub_t* sub = pull("/x", 0, 0);
  tracer_vertex_t* x = publisher("/x", 0);
  OK(put_run(run_of(x, 1, 2, SMALL)));
  OK(tracer_flush(rig.source, PATIENCE));
  const int fd = tracer_sub_fd(sub);
  assert_int_equal(tracer_sub_fd(sub), fd);
  for (int left = 2; left > 0; --left) {
    assert_true(is_readable(fd, 0));
    OK(try_take(sub, 0));
  }
  assert_false(is_readable(fd, 0));

  start(put_run, run_of(x, 1, 2000, SMALL));
  for (int count = 0; count < 2000; ++count) {
    assert_true(is_readable(fd, PATIENCE));
    OK(try_take(sub, 0));
  }
  assert_false(is_readable(fd, 0));
  tracer_node_shutdown(rig.sink);
  assert_true(is_readable(fd, 0));
  EXPECT(TRACER_CLOSED, try_take(sub, 0));
}

/* The kernel counts the ways from a file to an outermost set, and allows 100 of this length. */
RULE(any_number_of_subscriptions_descriptors_fit_in_nested_epoll_sets) {
  enum { SUBSCRIPTIONS = 160 };
  tracer_node_t* node = open_node(NULL);
  const int outer = epoll_create1(EPOLL_CLOEXEC);
  const int inner = epoll_create1(EPOLL_CLOEXEC);
  struct epoll_event events[SUBSCRIPTIONS] = {{.events = EPOLLIN}};
  assert_int_equal(epoll_ctl(outer, EPOLL_CTL_ADD, inner, events), 0);
  for (int at = 0; at < SUBSCRIPTIONS; ++at) {
    const int fd = tracer_sub_fd(subscribe(node, "/x", NULL, NULL, NULL));
    assert_int_equal(epoll_ctl(inner, EPOLL_CTL_ADD, fd, events), 0);
  }
  assert_int_equal(epoll_wait(inner, events, SUBSCRIPTIONS, 0), 0);
  tracer_node_shutdown(node);
  assert_int_equal(epoll_wait(inner, events, SUBSCRIPTIONS, 0), SUBSCRIPTIONS);
  close(inner);
  close(outer);
}

RUN(ON_LINKS(a_driven_node_receives_only_on_the_thread_that_polls_it),
    ON(a_driven_node_sends_the_tail_of_a_burst_and_then_has_no_work, TCP),
    TEST(a_driven_nodes_descriptor_wakes_it_to_redial),
    ON_LINKS(the_driving_thread_may_not_wait_but_others_may_and_closing_flushes),
    TEST(shutting_down_ends_a_poll),
    TEST(any_number_of_subscriptions_descriptors_fit_in_nested_epoll_sets),
    ON_LINKS(a_close_from_a_callback_is_complete_when_the_poll_returns),
    TEST(only_a_driven_node_can_be_polled_and_only_a_pull_subscription_taken_from),
    EVERYWHERE(a_subscriptions_descriptor_is_readable_while_a_take_would_succeed))
