/* Ending a wait from another thread. */
#include "numbers.h"

typedef struct {
  tracer_cancel_t cancel;
  tracer_vertex_t* vertex;
  tracer_sub_t* sub;
} waiter_t;

static tracer_status_t await_value(void* ctx) {
  waiter_t* waiter = ctx;
  const tracer_value_t* value = NULL;
  tracer_cancel_use(&waiter->cancel);
  const tracer_status_t status = tracer_await(waiter->vertex, TRACER_FOREVER, &value);
  tracer_value_release(value);
  return status;
}

static tracer_status_t take_sample(void* ctx) {
  waiter_t* waiter = ctx;
  tracer_sample_t sample;
  size_t taken = 0;
  tracer_cancel_use(&waiter->cancel);
  const tracer_status_t status = tracer_take(waiter->sub, &sample, 1, &taken, TRACER_FOREVER);
  tracer_samples_release(&sample, taken);
  return status;
}

RULE(a_cancel_ends_the_waits_that_use_it_and_no_others) {
  wire();
  waiter_t* cancelled = NEW(waiter_t);
  waiter_t* other = NEW(waiter_t);
  cancelled->vertex = open_vertex(rig.sink, at_sink("/x"), 0);
  cancelled->sub = pull("/x", 0, 0);
  other->sub = pull("/x", 0, 0);
  tracer_vertex_t* x = publisher("/x", 0);
  thread_t* awaiting = start_blocked(await_value, cancelled);
  thread_t* taking = start_blocked(take_sample, cancelled);
  thread_t* going_on = start_blocked(take_sample, other);

  tracer_cancel(&cancelled->cancel);
  EXPECT(TRACER_TIMEOUT, finish(awaiting));
  EXPECT(TRACER_TIMEOUT, finish(taking));
  OK(put(x, 1));
  OK(finish(going_on));
}

RULE(once_cancelled_only_calls_that_would_wait_fail) {
  tracer_node_t* node = open_node(NULL);
  OK(tracer_connect(node, "/absent", reserve_url()));
  tracer_vertex_t* absent = open_vertex(node, "/absent/x", 0);
  tracer_cancel_t* cancel = NEW(tracer_cancel_t);
  tracer_cancel(cancel);

  tracer_cancel_use(cancel);
  const tracer_status_t published = put(absent, 1);
  const tracer_status_t counted = tracer_wait_subscribers(absent, 1, TRACER_FOREVER);
  const tracer_status_t linked = tracer_wait_link(node, "/absent", TRACER_FOREVER);
  const tracer_status_t flushed = tracer_flush(node, TRACER_FOREVER);
  assert_ptr_equal(tracer_cancel_use(NULL), cancel);
  OK(published);
  EXPECT(TRACER_TIMEOUT, counted);
  EXPECT(TRACER_LINK_DOWN, linked);
  REFUSED(TRACER_TIMEOUT, "/absent has not yet received", flushed);
  OK(tracer_unmount(node, "/absent"));
}

RULE(closing_delivers_what_was_published_even_when_cancelled) {
  wire();
  tracer_sub_t* sub = pull("/x", 0, 0);
  OK(put_run(run_of(publisher("/x", 0), 1, 5000, KIB)));
  tracer_cancel_t* cancel = NEW(tracer_cancel_t);
  tracer_cancel(cancel);
  tracer_cancel_use(cancel);
  const tracer_status_t closed = tracer_node_close(disown(rig.source));
  tracer_cancel_use(NULL);
  OK(closed);
  OK(take_through(sub, NEW(tally_t), 5000));
}

RUN(EVERYWHERE(a_cancel_ends_the_waits_that_use_it_and_no_others),
    TEST(once_cancelled_only_calls_that_would_wait_fail),
    ON(closing_delivers_what_was_published_even_when_cancelled, TCP))
