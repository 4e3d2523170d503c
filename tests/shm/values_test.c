/* Values between members, which are nodes of this process. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capi/workers.h"
#include "pattern.h"

static tracer_sample_t* take(tracer_sub_t* sub) {
  tracer_sample_t* sample = NEW(tracer_sample_t);
  size_t taken;
  OK(tracer_take(sub, sample, 1, &taken, PATIENCE));
  assert_int_equal(sample->lost, 0);
  return sample;
}

static void assert_pattern(const tracer_sample_t* sample, size_t size, uint64_t number) {
  assert_int_equal(sample->len, size);
  assert_int_equal(pattern_number(sample->data), number);
  assert_true(is_intact(sample->data, size));
}

static void assert_same_memory(const void* written, const void* read) {
  const place_t one = place_of(written);
  const place_t other = place_of(read);
  assert_int_not_equal(one.file, 0);
  assert_memory_equal(&one, &other, sizeof one);
}

/* Enough, and promptly enough released, to reuse any block that is free. */
static void churn(tracer_vertex_t* vertex, tracer_sub_t* sub, size_t size) {
  for (uint64_t number = 1000; number < 1040; ++number) {
    OK(loan_pattern(vertex, size, number));
    if (sub) tracer_samples_release(take(sub), 1);
  }
}

RULE(a_loan_reaches_a_later_subscriber_where_it_was_written) {
  tracer_vertex_t* vertex = open_vertex(open_member("camera"), "/frame", 0);
  tracer_loan_t* loan;
  tracer_mut_span_t span;
  OK(tracer_loan(vertex, 64 * MIB, &loan, &span));
  tracer_sub_t* sub = subscribe(open_member("viewer"), "/frame", NULL, NULL, NULL);
  OK(tracer_wait_subscribers(vertex, 1, PATIENCE));
  fill_pattern(span.data, 5 * KIB, 1);
  OK(tracer_loan_publish(&loan, 5 * KIB));

  tracer_sample_t* sample = take(sub);
  assert_pattern(sample, 5 * KIB, 1);
  assert_same_memory(span.data, sample->data);
  assert_false(is_writable(sample->data));
  assert_int_equal(mprotect((void*)sample->data, 1, PROT_READ | PROT_WRITE), -1);
  tracer_samples_release(sample, 1);
}

RULE(a_publish_is_copied_once_for_all_who_subscribe_or_read) {
  tracer_vertex_t* vertex = open_vertex(open_member("camera"), "/camera/frame", 0);
  tracer_node_t* readers[] = {open_member("one"), open_member("two")};
  tracer_sub_t* subs[] = {subscribe(readers[0], "/camera", NULL, NULL, NULL),
                          subscribe(readers[1], "/camera/frame", NULL, NULL, NULL)};
  OK(tracer_wait_subscribers(vertex, 2, PATIENCE));
  OK(publish_pattern(vertex, 4 * KIB, 1));
  const tracer_value_t* stored;
  OK(tracer_read(vertex, 0, &stored));
  for (size_t at = 0; at < COUNT(subs); ++at) {
    tracer_sample_t* sample = take(subs[at]);
    assert_string_equal(tracer_sample_path(sample), "/camera/frame");
    assert_same_memory(tracer_value_bytes(stored).data, sample->data);
    tracer_samples_release(sample, 1);
  }
  const tracer_value_t* read;
  OK(tracer_read(open_vertex(readers[0], "/net/local/camera/camera/frame", 0), PATIENCE, &read));
  assert_int_equal(tracer_value_bytes(read).len, 4 * KIB);
  assert_same_memory(tracer_value_bytes(stored).data, tracer_value_bytes(read).data);
  tracer_value_release(read);
  tracer_value_release(stored);
}

RULE(a_large_write_to_a_member_arrives_whole) {
  tracer_sub_t* sub = subscribe(open_member("arm"), "/goal", NULL, NULL, NULL);
  OK(loan_pattern(open_vertex(open_member("planner"), "/net/local/arm/goal", PATIENCE), MIB, 7));
  tracer_sample_t* sample = take(sub);
  assert_pattern(sample, MIB, 7);
  tracer_samples_release(sample, 1);
}

RULE(a_held_value_is_not_reused_even_after_its_reader_has_left) {
  wire();
  tracer_vertex_t* vertex = publisher("/frame", PATIENCE);
  tracer_sub_t* sub = pull("/frame", 0, 0);
  OK(loan_pattern(vertex, 100 * KIB, 1));
  tracer_sample_t* held = take(sub);
  churn(vertex, sub, 100 * KIB);
  assert_pattern(held, 100 * KIB, 1);

  OK(tracer_node_close(disown(rig.sink)));
  EVENTUALLY(tracer_wait_subscribers(vertex, 1, 0) == TRACER_TIMEOUT);
  churn(vertex, NULL, 100 * KIB);
  OK(tracer_node_close(disown(rig.source)));
  assert_pattern(held, 100 * KIB, 1);
  tracer_samples_release(held, 1);
}

RULE(a_hoarder_gets_copies_past_its_limit_and_costs_others_nothing) {
  enum { VALUES = 40, LIMIT = 8 };
  tracer_node_t* camera = open_node(NODE_OPTIONS(.backlog = LIMIT * (MIB + KIB)));
  OK(tracer_join(camera, NULL));
  tracer_vertex_t* vertex = open_vertex(camera, "/frame", 0);
  tracer_sub_t* hoarder = subscribe(open_member("hoarder"), "/frame", NULL, NULL, NULL);
  tracer_sub_t* other = subscribe(open_member("other"), "/frame", NULL, NULL, NULL);
  OK(tracer_wait_subscribers(vertex, 2, PATIENCE));

  tracer_sample_t* hoard[VALUES];
  for (size_t at = 0; at < VALUES; ++at) {
    OK(loan_pattern(vertex, MIB, at));
    hoard[at] = take(hoarder);
    tracer_sample_t* sample = take(other);
    assert_int_not_equal(place_of(sample->data).file, 0);
    tracer_samples_release(sample, 1);
  }
  for (size_t at = 0; at < VALUES; ++at) {
    assert_pattern(hoard[at], MIB, at);
    assert_int_equal(place_of(hoard[at]->data).file != 0, at < LIMIT);
    tracer_samples_release(hoard[at], 1);
  }
  OK(loan_pattern(vertex, MIB, VALUES));
  tracer_sample_t* sample = take(hoarder);
  assert_int_not_equal(place_of(sample->data).file, 0);
  tracer_samples_release(sample, 1);
}

RULE(an_idle_pool_goes_back_at_both_ends) {
  wire();
  tracer_vertex_t* vertex = publisher("/frame", PATIENCE);
  tracer_sub_t* sub = pull("/frame", 0, 0);
  tracer_sample_t* held[20];
  for (size_t at = 0; at < COUNT(held); ++at) {
    OK(loan_pattern(vertex, (at + 1) * 100 * KIB, at));
    held[at] = take(sub);
  }
  OK(tracer_publish(vertex, "", 0));
  assert_true(count_mappings("tracer-pool") > 10);
  /* All but one at once; that one when the link has long been quiet. */
  for (size_t at = 1; at < COUNT(held); ++at) tracer_samples_release(held[at], 1);
  EVENTUALLY(count_mappings("tracer-pool") == 2);
  tracer_samples_release(held[0], 1);
  EVENTUALLY(count_mappings("tracer-pool") == 0);
}

enum { MIXED_VALUES = 1500, MIXED_SEED = 6 };

static tracer_status_t publish_mixed(void* vertices) {
  unsigned seed = MIXED_SEED;
  tracer_status_t status = TRACER_OK;
  for (uint64_t number = 0; number < MIXED_VALUES && status == TRACER_OK; ++number) {
    tracer_vertex_t* vertex = ((tracer_vertex_t**)vertices)[number / 7 % 2];
    const size_t size = random_size(&seed);
    if (number % 3 != 0) {
      status = (number % 3 == 1 ? loan_pattern : publish_pattern)(vertex, size, number);
      continue;
    }
    void* borrowed = malloc(size);
    fill_pattern(borrowed, size, number);
    status = tracer_publish_borrowed(vertex, borrowed, size, free, borrowed);
  }
  return status;
}

RULE(values_of_every_size_and_origin_keep_their_order) {
  wire();
  tracer_vertex_t** vertices = scratch(2 * sizeof(tracer_vertex_t*));
  vertices[0] = publisher("/mixed/a", PATIENCE);
  vertices[1] = publisher("/mixed/b", PATIENCE);
  tracer_sub_t* sub = pull("/mixed", 0, 0);
  thread_t* thread = start(publish_mixed, (void*)vertices);
  unsigned seed = MIXED_SEED;
  for (uint64_t number = 0; number < MIXED_VALUES; ++number) {
    tracer_sample_t* sample = take(sub);
    assert_pattern(sample, random_size(&seed), number);
    assert_string_equal(tracer_sample_path(sample), number / 7 % 2 ? "/mixed/b" : "/mixed/a");
    tracer_samples_release(sample, 1);
  }
  OK(finish(thread));
}

typedef struct {
  tracer_vertex_t* vertex;
  counter_t calls;
} echo_t;

static void publish_from_hook(void* ctx) {
  echo_t* echo = ctx;
  tracer_publish(echo->vertex, "echo", 4);
  ++echo->calls;
}

RULE(a_hook_may_publish_on_the_link_that_let_its_value_go) {
  enum { VALUES = 300, SIZE = 600 * KIB };
  wire();
  if (rig.route == WRITES) {
    /* The first write may arrive when no subscription is left to let it create its vertex. */
    open_vertex(rig.sink, "/out/borrowed", 0);
    open_vertex(rig.sink, "/out/echo", 0);
  }
  tracer_sub_t* sub = pull("/out", TRACER_SUB_LATEST, 0);
  tracer_vertex_t* vertex = publisher("/out/borrowed", PATIENCE);
  echo_t* echo = NEW(echo_t);
  echo->vertex = publisher("/out/echo", 0);
  const void* bytes = scratch(SIZE);
  for (int number = 0; number < VALUES; ++number) {
    OK(tracer_publish_borrowed(vertex, bytes, number % 50 ? 8 * KIB : SIZE, publish_from_hook,
                               echo));
  }
  OK(tracer_publish(vertex, "", 0));
  tracer_unsubscribe(disown(sub));
  OK(tracer_flush(rig.source, PATIENCE));
  EVENTUALLY(echo->calls == VALUES);
}

RULE(a_forked_child_keeps_the_values_that_it_inherits) {
  wire();
  tracer_vertex_t* vertex = publisher("/frame", PATIENCE);
  tracer_vertex_t* unheard = publisher("/unheard", 0);
  tracer_sub_t* sub = pull("/frame", 0, 0);
  OK(loan_pattern(vertex, 100 * KIB, 1));
  OK(loan_pattern(unheard, 100 * KIB, 2));
  tracer_sample_t* received = take(sub);
  const tracer_value_t* own;
  OK(tracer_read(unheard, 0, &own));

  int go[2];
  assert_int_equal(pipe2(go, O_CLOEXEC), 0);
  const pid_t child = fork();
  if (child == 0) {
    close(go[1]);
    char nothing;
    const bool are_kept = read(go[0], &nothing, 1) == 0 && pattern_number(received->data) == 1 &&
                          pattern_number(tracer_value_bytes(own).data) == 2;
    tracer_samples_release(received, 1);
    _exit(are_kept ? 0 : 1);
  }
  close(go[0]);
  tracer_samples_release(received, 1);
  tracer_value_release(own);
  churn(unheard, NULL, 100 * KIB);
  churn(vertex, sub, 100 * KIB);
  close(go[1]);
  int status;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
}

RUN(TEST(a_loan_reaches_a_later_subscriber_where_it_was_written),
    TEST(a_publish_is_copied_once_for_all_who_subscribe_or_read),
    TEST(a_large_write_to_a_member_arrives_whole),
    ON(a_held_value_is_not_reused_even_after_its_reader_has_left, DOMAIN),
    TEST(a_hoarder_gets_copies_past_its_limit_and_costs_others_nothing),
    ON(an_idle_pool_goes_back_at_both_ends, DOMAIN),
    ON(values_of_every_size_and_origin_keep_their_order, DOMAIN),
    ON(a_hook_may_publish_on_the_link_that_let_its_value_go, DOMAIN),
    ON(a_hook_may_publish_on_the_link_that_let_its_value_go, WRITES),
    ON(a_forked_child_keeps_the_values_that_it_inherits, DOMAIN))
