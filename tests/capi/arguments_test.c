/* Bad arguments are statuses, and the layouts and numbers that programs are built against hold. */
#include "numbers.h"

#define BAD(call) EXPECT(TRACER_INVALID_ARGUMENT, call)

RULE(null_arguments_are_refused) {
  tracer_node_t* node = open_node(NODE_OPTIONS(.flags = TRACER_NODE_DRIVEN));
  tracer_vertex_t* x = open_vertex(node, "/x", 0);
  tracer_sub_t* sub = subscribe(node, "/x", NULL, NULL, NULL);
  const char* url = reserve_url();
  tracer_vertex_t* vertex = NULL;
  tracer_sub_t* other = NULL;
  tracer_loan_t* loan = NULL;
  const tracer_value_t* value = NULL;
  tracer_mut_span_t span;
  tracer_sample_t sample;
  size_t taken = 0;
  char bound[TRACER_URL_MAX];

  REFUSED(TRACER_INVALID_ARGUMENT, "tracer_node_open", tracer_node_open(NULL, NULL));
  BAD(tracer_node_fd(NULL));
  BAD(tracer_node_poll(NULL, 0));
  BAD(tracer_join(NULL, NULL));
  BAD(tracer_flush(NULL, 0));
  BAD(tracer_wait_subscribers(NULL, 1, 0));
  BAD(tracer_sub_fd(NULL));
  BAD(tracer_tlv_check(NULL, 4));
  BAD(tracer_loan_publish(NULL, 0));
  BAD(tracer_loan_publish(&loan, 0));
  BAD(tracer_take(sub, &sample, 0, &taken, 0));
#define ARG(position, good) (missing == (position) ? NULL : (good))
  for (int missing = 1; missing <= 2; ++missing) {
    BAD(tracer_wait_link(ARG(1, node), ARG(2, "/m"), 0));
    BAD(tracer_publish(ARG(1, x), ARG(2, "data"), 4));
    BAD(tracer_read(ARG(1, x), 0, ARG(2, &value)));
    BAD(tracer_await(ARG(1, x), 0, ARG(2, &value)));
  }
  for (int missing = 1; missing <= 3; ++missing) {
    BAD(tracer_listen(ARG(1, node), ARG(2, "/m"), ARG(3, url)));
    BAD(tracer_connect(ARG(1, node), ARG(2, "/m"), ARG(3, url)));
    BAD(tracer_link_url(ARG(1, node), ARG(2, "/m"), ARG(3, bound), sizeof bound));
    BAD(tracer_vertex_open(ARG(1, node), ARG(2, "/x"), NULL, ARG(3, &vertex)));
    BAD(tracer_loan(ARG(1, x), 1, ARG(2, &loan), ARG(3, &span)));
    BAD(tracer_subscribe(ARG(1, node), ARG(2, "/x"), NULL, NULL, NULL, ARG(3, &other)));
    BAD(tracer_take(ARG(1, sub), ARG(2, &sample), 1, ARG(3, &taken), 0));
  }
  for (int missing = 1; missing <= 4; ++missing) {
    BAD(tracer_subscribe_into(ARG(1, node), ARG(2, "/y"), ARG(3, x), ARG(4, &other)));
  }
  REFUSED(TRACER_INVALID_ARGUMENT, "another node",
          tracer_subscribe_into(open_node(NULL), "/y", x, &other));
  OK(tracer_publish(x, NULL, 0));
}

RULE(closing_or_releasing_null_does_nothing) {
  tracer_loan_t* loan = NULL;
  tracer_sample_t zeroed = {0};
  tracer_node_shutdown(NULL);
  OK(tracer_node_close(NULL));
  tracer_vertex_close(NULL);
  tracer_unsubscribe(NULL);
  tracer_loan_drop(NULL);
  tracer_loan_drop(&loan);
  tracer_value_retain(NULL);
  tracer_value_release(NULL);
  tracer_samples_release(NULL, 1);
  tracer_samples_release(&zeroed, 1);
  assert_int_equal(tracer_value_bytes(NULL).len, 0);
  assert_string_equal(tracer_sample_path(NULL), "");
}

RULE(a_bad_path_is_refused_and_never_truncated) {
  char* deep = scratch(20001);
  for (int at = 0; at < 20000; ++at) deep[at] = at % 2 == 0 ? '/' : 'a';
  const char* paths[] = {"",      "x",    "/a//b",  "/a.b",  "/..",   "/a:b",
                         "/a[0]", "/a/*", "/what?", "/\xff", "/\xc3", text("/%065d", 0),
                         deep};
  tracer_node_t* node = open_node(NULL);
  for (size_t at = 0; at < COUNT(paths); ++at) {
    tracer_vertex_t* vertex = (tracer_vertex_t*)node;
    tracer_sub_t* sub = (tracer_sub_t*)node;
    REFUSED(TRACER_INVALID_PATH, "bad path", tracer_vertex_open(node, paths[at], NULL, &vertex));
    EXPECT(TRACER_INVALID_PATH, tracer_subscribe(node, paths[at], NULL, NULL, NULL, &sub));
    EXPECT(TRACER_INVALID_PATH, tracer_connect(node, paths[at], reserve_url()));
    assert_null(vertex);
    assert_null(sub);
  }
  tracer_sub_t* sub = subscribe(node, "/", NULL, NULL, NULL);
  const char* longest = text("/température/%064d", 0);
  OK(put(open_vertex(node, longest, 0), 1));
  assert_string_equal(take_one(sub).path, longest);
}

RULE(two_slashes_are_not_the_root) {
  tracer_sub_t* sub = NULL;
  EXPECT(TRACER_INVALID_PATH, tracer_subscribe(open_node(NULL), "//", NULL, NULL, NULL, &sub));
}

RULE(options_of_a_wrong_size_are_refused) {
  tracer_node_t* node = open_node(NULL);
  const size_t sizes[] = {0, 1, sizeof(size_t) + 1, 4096, SIZE_MAX};
  for (size_t at = 0; at < COUNT(sizes); ++at) {
    tracer_node_t* other = NULL;
    tracer_vertex_t* vertex = NULL;
    tracer_sub_t* sub = NULL;
    REFUSED(TRACER_INVALID_ARGUMENT, "size",
            tracer_node_open(&(tracer_node_options_t){.size = sizes[at]}, &other));
    BAD(tracer_vertex_open(node, "/x", &(tracer_vertex_options_t){.size = sizes[at]}, &vertex));
    BAD(tracer_subscribe(node, "/x", &(tracer_sub_options_t){.size = sizes[at]}, NULL, NULL, &sub));
  }
}

RULE(members_past_the_options_size_are_not_read) {
  tracer_node_t* node = open_node(
      &(tracer_node_options_t){.size = offsetof(tracer_node_options_t, max_value), .max_value = 1});
  OK(put(open_vertex(node, "/x", 0), 1));
}

RULE(options_that_make_no_sense_are_refused) {
  tracer_node_t* node = NULL;
  tracer_sub_t* sub = NULL;
  BAD(tracer_node_open(NODE_OPTIONS(.flags = 1U << 31), &node));
  BAD(tracer_node_open(NODE_OPTIONS(.flags = TRACER_NODE_NEVER_SPIN | TRACER_NODE_ALWAYS_SPIN),
                       &node));
  BAD(tracer_node_open(NODE_OPTIONS(.name = "a/b"), &node));
  BAD(tracer_node_open(NODE_OPTIONS(.name = text("%065d", 0)), &node));
  BAD(tracer_node_open(NODE_OPTIONS(.allocator = &(tracer_allocator_t){0}), &node));
  BAD(tracer_node_open(NODE_OPTIONS(.max_value = 1024 * MIB + 1), &node));
  BAD(tracer_node_open(NODE_OPTIONS(.request_timeout_ns = -2), &node));
  BAD(tracer_subscribe(open_node(NULL), "/x", SUB_OPTIONS(.flags = 1U << 31), NULL, NULL, &sub));
}

RULE(the_longest_timeout_does_not_wrap_round) {
  wire();
  OK(put(publisher("/x", INT64_MAX), 1));
  const tracer_value_t* value = NULL;
  OK(tracer_read(open_vertex(rig.sink, at_sink("/x"), 0), INT64_MAX, &value));
  tracer_value_release(value);
  OK(tracer_flush(rig.sink, INT64_MAX));
}

RULE(statuses_keep_their_numbers_and_have_distinct_names) {
  const tracer_status_t statuses[][2] = {{TRACER_OK, 0},
                                         {TRACER_LAGGED, 1},
                                         {TRACER_NOT_FOUND, -0x20},
                                         {TRACER_BACKPRESSURE, -0x40},
                                         {TRACER_TIMEOUT, -0x41},
                                         {TRACER_DENIED, -0x50},
                                         {TRACER_LINK_DOWN, -0x60},
                                         {TRACER_CLOSED, -0x100},
                                         {TRACER_WOULD_BLOCK, -0x101},
                                         {TRACER_INVALID_ARGUMENT, -0x102},
                                         {TRACER_TOO_LARGE, -0x103},
                                         {TRACER_SYSTEM, -0x104},
                                         {TRACER_REMOTE, -0x105},
                                         {INT32_MIN, INT32_MIN}};
  for (size_t at = 0; at < COUNT(statuses); ++at) {
    assert_int_equal(statuses[at][0], statuses[at][1]);
    for (size_t other = 0; other < at; ++other) {
      assert_string_not_equal(tracer_status_name(statuses[at][0]),
                              tracer_status_name(statuses[other][0]));
    }
  }
  assert_string_equal(tracer_status_name(TRACER_NOT_FOUND), "path::not_found");
}

#define AT(type, member, offset) assert_int_equal(offsetof(tracer_##type##_t, member), offset)

RULE(members_keep_their_offsets) {
  if (sizeof(void*) != 8) skip();
  AT(span, data, 0), AT(span, len, 8);
  AT(mut_span, data, 0), AT(mut_span, len, 8);
  AT(sample, data, 0), AT(sample, len, 8), AT(sample, lost, 16), AT(sample, flags, 24);
  AT(sample, value, 32), AT(sample, origin, 40);
  assert_int_equal(sizeof(tracer_sample_t), 48);
  AT(allocator, alloc, 0), AT(allocator, free, 8), AT(allocator, release, 16),
      AT(allocator, ctx, 24);
  AT(node_options, size, 0), AT(node_options, name, 8), AT(node_options, flags, 16);
  AT(node_options, allocator, 24), AT(node_options, log, 32), AT(node_options, log_ctx, 40);
  AT(node_options, max_frame, 48), AT(node_options, max_value, 56), AT(node_options, backlog, 64);
  AT(node_options, node_backlog, 72), AT(node_options, max_peers, 80);
  AT(node_options, max_per_peer, 84), AT(node_options, handshake_timeout_ns, 88);
  AT(node_options, request_timeout_ns, 96);
  AT(vertex_options, size, 0), AT(vertex_options, wait_ns, 8);
  AT(sub_options, size, 0), AT(sub_options, flags, 8), AT(sub_options, release, 16);
  AT(sub_options, on_state, 24), AT(sub_options, backlog, 32);
}

RUN(TEST(null_arguments_are_refused), TEST(closing_or_releasing_null_does_nothing),
    TEST(a_bad_path_is_refused_and_never_truncated), TEST(two_slashes_are_not_the_root),
    TEST(options_of_a_wrong_size_are_refused), TEST(members_past_the_options_size_are_not_read),
    TEST(options_that_make_no_sense_are_refused),
    EVERYWHERE(the_longest_timeout_does_not_wrap_round),
    TEST(statuses_keep_their_numbers_and_have_distinct_names), TEST(members_keep_their_offsets))
