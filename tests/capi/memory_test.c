/* What publishing costs, and running out of memory. */
#include <stdlib.h>

#include "../support/heap_hook.h"
#include "numbers.h"

static _Thread_local long mallocs;

void note_heap_call(void) { ++mallocs; }

typedef struct {
  tracer_allocator_t allocator;
  counter_t asked;
  counter_t bytes_out;
  counter_t released;
  counter_t first_refused; /* counted from 1; 0 refuses none */
  counter_t last_refused;
} pool_t;

static void* pool_alloc(void* ctx, size_t size) {
  pool_t* pool = ctx;
  const long number = ++pool->asked;
  if (number >= pool->first_refused && number <= pool->last_refused) return NULL;
  pool->bytes_out += (long)size;
  return malloc(size);
}

static void pool_free(void* ctx, void* block, size_t size) {
  ((pool_t*)ctx)->bytes_out -= (long)size;
  free(block);
}

static void pool_release(void* ctx) { ++((pool_t*)ctx)->released; }

/* Static, since the last block may come back after a test's scratch memory has gone. */
static pool_t* new_pool(void) {
  static pool_t pools[4096];
  static size_t used;
  assert_true(used < COUNT(pools));
  pool_t* pool = &pools[used++];
  pool->allocator = (tracer_allocator_t){pool_alloc, pool_free, pool_release, pool};
  return pool;
}

static const int fan_outs[] = {1, 8, 32};

static tracer_vertex_t* fan_out(tracer_node_t* node, int count, bool targets, tally_t* tally) {
  for (int at = 0; at < count; ++at) {
    if (targets) {
      subscribe_into(node, "/x", open_vertex(node, text("/copy/%d", at), 0));
    } else {
      subscribe(node, "/x", NULL, count_sample, tally);
    }
  }
  return open_vertex(node, "/x", 0);
}

/* `cost` is a count that 1000 publishes, once warm, must raise by `expected`. */
static void assert_cost(const tracer_node_options_t* options, long (*cost)(const void*),
                        const void* ctx, long expected) {
  static const long values[1024] = {0};
  for (size_t at = 0; at < 2 * COUNT(fan_outs); ++at) {
    const int count = fan_outs[at / 2];
    const bool targets = at % 2 != 0;
    tracer_node_t* node = open_node(options);
    tally_t* tally = NEW(tally_t);
    tracer_vertex_t* x = fan_out(node, count, targets, tally);
    long before = 0;
    for (long round = -10; round < 250; ++round) {
      if (round == 0) before = cost(ctx);
      OK(tracer_publish(x, values, sizeof values));
      OK(put(x, round));
      OK(put_sized(x, round, 64 * KIB));
      OK(put_sized(x, round, 64));
    }
    assert_int_equal(cost(ctx) - before, expected);
    if (targets) {
      assert_int_equal(stored(open_vertex(node, text("/copy/%d", count - 1), 0)), 249);
    } else {
      assert_int_equal(tally->received, count * 4 * 260);
    }
  }
}

static long blocks_drawn(const void* pool) { return ((const pool_t*)pool)->asked; }
static long mallocs_made(const void* unused) { return (void)unused, mallocs; }

RULE(a_publish_draws_one_block_whatever_the_fan_out) {
  pool_t* pool = new_pool();
  assert_cost(NODE_OPTIONS(.allocator = &pool->allocator), blocks_drawn, pool, 1000);
}

RULE(once_warm_a_publish_calls_no_malloc) {
  /* The count does see the library: no cache holds a block this large yet. */
  tracer_vertex_t* cold = open_vertex(open_node(NULL), "/x", 0);
  const long before = mallocs;
  OK(put_sized(cold, 1, 200 * KIB));
  assert_true(mallocs > before);
  assert_cost(NULL, mallocs_made, NULL, 0);
}

static void note_address(void* address, const tracer_sample_t* sample) {
  *(const void**)address = sample->data;
}

RULE(every_subscriber_and_reader_sees_the_loans_own_address) {
  const size_t sizes[][2] = {{8, 8}, {4096, 16}, {MIB, MIB}, {MIB, 8}};
  wire();
  const void** called = NEW(const void*);
  hear("/x", NULL, note_address, called);
  tracer_sub_t* pulled = pull("/", 0, 0);
  tracer_vertex_t* x = publisher("/x", 0);
  tracer_vertex_t* readers[] = {x, publisher("/copy", 0)};
  subscribe_into(rig.sink, "/x", readers[1]);
  for (size_t at = 0; at < COUNT(sizes); ++at) {
    tracer_loan_t* loan = NULL;
    tracer_mut_span_t span;
    OK(tracer_loan(x, sizes[at][0], &loan, &span));
    assert_int_equal(span.len, sizes[at][0]);
    OK(tracer_loan_publish(&loan, sizes[at][1]));
    assert_null(loan);

    assert_ptr_equal(*called, span.data);
    tracer_sample_t sample;
    size_t taken = 0;
    OK(tracer_take(pulled, &sample, 1, &taken, 0));
    assert_ptr_equal(sample.data, span.data);
    assert_int_equal(sample.len, sizes[at][1]);
    tracer_samples_release(&sample, taken);
    for (size_t reader = 0; reader < COUNT(readers); ++reader) {
      const tracer_value_t* value = NULL;
      OK(tracer_read(readers[reader], 0, &value));
      assert_ptr_equal(tracer_value_bytes(value).data, span.data);
      tracer_value_release(value);
    }
  }
}

RULE(a_loan_is_consumed_even_by_a_failure_and_may_outlive_its_handle) {
  pool_t* pool = new_pool();
  tracer_node_t* node = open_node(NODE_OPTIONS(.allocator = &pool->allocator));
  tracer_vertex_t* x = open_vertex(node, "/x", 0);
  const long before = pool->bytes_out;
  tracer_loan_t* loan = NULL;
  tracer_mut_span_t span;
  OK(tracer_loan(x, 8, &loan, &span));
  EXPECT(TRACER_INVALID_ARGUMENT, tracer_loan_publish(&loan, 9));
  assert_null(loan);
  OK(tracer_loan(x, 8, &loan, &span));
  tracer_loan_drop(&loan);
  assert_null(loan);
  assert_int_equal(pool->bytes_out, before);

  OK(tracer_loan(x, SMALL, &loan, &span));
  tracer_vertex_close(disown(x));
  *(long*)span.data = 5;
  OK(tracer_loan_publish(&loan, SMALL));
  assert_int_equal(stored(open_vertex(node, "/x", 0)), 5);
}

RULE(an_allocator_is_released_when_its_last_block_is_back) {
  pool_t* pool = new_pool();
  tracer_node_t* node = open_node(NODE_OPTIONS(.allocator = &pool->allocator));
  tracer_vertex_t* x = open_vertex(node, "/x", 0);
  const tracer_value_t* value = NULL;
  OK(put(x, 1));
  OK(tracer_read(x, 0, &value));
  tracer_vertex_close(disown(x));
  OK(tracer_node_close(disown(node)));
  assert_int_equal(pool->released, 0);
  tracer_value_release(value);
  assert_int_equal(pool->released, 1);
  assert_int_equal(pool->bytes_out, 0);
}

/* Uses most of the API on whatever handles it could get. False if the node did not open. */
static bool live_a_life(pool_t* pool, const char* url) {
  tracer_node_t* node = NULL;
  const tracer_status_t opened =
      tracer_node_open(NODE_OPTIONS(.allocator = &pool->allocator), &node);
  if (opened != TRACER_OK) {
    EXPECT(TRACER_BACKPRESSURE, opened);
    return false;
  }
  static tally_t tally;
  tracer_status_t statuses[16];
  tracer_status_t* status = statuses;
  tracer_vertex_t* x = NULL;
  tracer_vertex_t* copy = NULL;
  tracer_sub_t* subs[4] = {0};
  const tracer_sub_options_t* current = SUB_OPTIONS(.flags = TRACER_SUB_CURRENT, .backlog = 1);
  if (rig.route == DOMAIN) *status++ = tracer_join(node, NULL);
  if (rig.route == TCP) *status++ = tracer_connect(node, "/far", url);
  *status++ = tracer_vertex_open(node, at_sink("/s/x"), NULL, &x);
  *status++ = tracer_vertex_open(node, "/copy", NULL, &copy);
  if (x) *status++ = put(x, 1);
  *status++ = tracer_subscribe(node, at_sink("/s"), current, NULL, NULL, &subs[0]);
  *status++ = tracer_subscribe(node, at_sink("/s"), current, count_sample, &tally, &subs[1]);
  *status++ = tracer_subscribe(node, "/", SUB_OPTIONS(.flags = TRACER_SUB_LATEST), 0, 0, &subs[2]);
  if (copy) *status++ = tracer_subscribe_into(node, at_sink("/s/x"), copy, &subs[3]);
  for (long number = 2; x && number < 6; ++number) *status++ = put_sized(x, number, 8 * KIB);
  const tracer_value_t* value = NULL;
  (void)tracer_read(x, MOMENT, &value);
  (void)try_take(subs[0], 0);

  for (size_t at = 0; at < COUNT(subs); ++at) tracer_unsubscribe(subs[at]);
  tracer_vertex_close(x);
  tracer_vertex_close(copy);
  /* Memory returns, so that closing does not wait out its flush. */
  pool->last_refused = 0;
  (void)tracer_node_close(node);
  tracer_value_release(value);
  while (status-- != statuses) {
    if (*status < 0) EXPECT(TRACER_BACKPRESSURE, *status);
  }
  return true;
}

RULE(running_out_of_memory_at_any_point_is_a_status_and_leaks_nothing) {
  tracer_node_t* peer = open_member("peer");
  OK(put(open_vertex(peer, "/s/x", 0), 1));
  subscribe(peer, "/s", SUB_OPTIONS(.flags = TRACER_SUB_LATEST), NULL, NULL);
  const char* url = listen_at(peer, "/in", reserve_url());
  for (long first = 1, asked = 1; first <= asked; ++first) {
    for (int for_good = 0; for_good <= 1; ++for_good) {
      pool_t* pool = new_pool();
      pool->first_refused = first;
      pool->last_refused = for_good ? INT32_MAX : first;
      const bool opened = live_a_life(pool, url);
      EVENTUALLY(pool->bytes_out == 0 && pool->released == opened);
      if (!for_good) asked = opened ? pool->asked : first + 1;
    }
  }
}

RULE(a_value_that_there_was_no_memory_to_queue_is_counted_lost) {
  pool_t* pool = new_pool();
  wire_with(NULL, NODE_OPTIONS(.allocator = &pool->allocator));
  tally_t* tally = NEW(tally_t);
  tracer_sub_t* sub = hear("/x", SUB_OPTIONS(.on_state = count_state), NULL, tally);
  tracer_vertex_t* x = publisher("/x", 0);
  tracer_loan_t* loan = NULL;
  tracer_mut_span_t span;
  OK(tracer_loan(x, SMALL, &loan, &span));
  *(long*)span.data = 1;
  pool->last_refused = INT32_MAX;
  assert_true(tracer_loan_publish(&loan, SMALL) >= 0);
  EVENTUALLY(tally->lags > 0);
  pool->last_refused = 0;
  OK(put(x, 2));
  OK(take_through(sub, tally, 2));
  ASSERT_LOSS_IS_EXACT(tally, 2);
}

static tracer_memory_t memory_of(tracer_node_t* node, uint32_t pool) {
  tracer_memory_t memory;
  OK(tracer_node_memory(node, pool, &memory));
  return memory;
}

RULE(values_in_a_pool_of_their_own_cannot_starve_the_structure) {
  pool_t* root = new_pool();
  tracer_node_t* node =
      open_node(NODE_OPTIONS(.allocator = &root->allocator, .value_memory = 4000));
  tracer_vertex_t* vertex = open_vertex(node, "/a", 0);
  tracer_sub_t* sub = subscribe(node, "/", NULL, NULL, NULL);
  assert_int_equal(memory_of(node, TRACER_POOL_VALUES).blocks, 0);
  for (long number = 1; number <= 3; ++number) OK(put_sized(vertex, number, 1000));
  EXPECT(TRACER_BACKPRESSURE, put_sized(vertex, 4, 1000));

  const tracer_memory_t values = memory_of(node, TRACER_POOL_VALUES);
  assert_int_equal(values.blocks, 3);
  assert_in_range(values.bytes, 3000, 4000);
  assert_int_equal(values.refused, 1);
  const uint64_t structure = memory_of(node, TRACER_POOL_STRUCTURE).bytes;
  assert_in_range((uint64_t)root->bytes_out - structure - values.bytes, 1, 512);
  tracer_vertex_t* other = open_vertex(node, "/b", 0);
  assert_true(memory_of(node, TRACER_POOL_STRUCTURE).bytes > structure);

  assert_int_equal(take_one(sub).number, 1);
  OK(put_sized(other, 5, 1000));
  const tracer_value_t* kept;
  OK(tracer_read(other, 0, &kept));
  tracer_unsubscribe(disown(sub));
  tracer_vertex_close(disown(vertex));
  tracer_vertex_close(disown(other));
  OK(tracer_node_close(disown(node)));
  assert_int_equal(root->released, 0);
  tracer_value_release(kept);
  assert_int_equal(root->released, 1);
  assert_int_equal(root->bytes_out, 0);

  tracer_memory_t none;
  REFUSED(TRACER_INVALID_ARGUMENT, "value_memory",
          tracer_node_memory(open_node(NULL), TRACER_POOL_VALUES, &none));
}

RUN(TEST(values_in_a_pool_of_their_own_cannot_starve_the_structure),
    TEST(a_publish_draws_one_block_whatever_the_fan_out), TEST(once_warm_a_publish_calls_no_malloc),
    TEST(every_subscriber_and_reader_sees_the_loans_own_address),
    TEST(a_loan_is_consumed_even_by_a_failure_and_may_outlive_its_handle),
    TEST(an_allocator_is_released_when_its_last_block_is_back),
    EVERYWHERE(running_out_of_memory_at_any_point_is_a_status_and_leaks_nothing),
    EVERYWHERE(a_value_that_there_was_no_memory_to_queue_is_counted_lost))
