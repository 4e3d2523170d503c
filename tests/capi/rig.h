/* What the tests of the C API share. The rig owns every handle, thread and directory that it gives
 * out, since a failed assertion does not return. Functions that assert are for the test's thread.
 */
#ifndef TRACER_TESTS_RIG_H
#define TRACER_TESTS_RIG_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <tracer.h>

#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
/* A deadline against hanging, and a wait that is meant to run out. */
#define PATIENCE INT64_C(20000000000)
#define MOMENT INT64_C(20000000)

/* ---- Listing tests -------------------------------------------------------------------------- */

/* How values get from `rig.source` to `rig.sink`. */
typedef enum {
  UNWIRED,
  IN_PROCESS, /* they are one node */
  DOMAIN,
  TCP,    /* the sink dials, and subscribes under its mount */
  UNIX,   /* likewise */
  WRITES, /* the source dials over TCP, and publishes under its mount */
} route_t;

#define ON(test, route) {#test " " #route, test, rig_set_up, rig_tear_down, (void*)(route)}
#define TEST(test) {#test, test, rig_set_up, rig_tear_down, NULL}
#define ON_LINKS(test) ON(test, DOMAIN), ON(test, TCP)
#define EVERYWHERE(test) ON(test, IN_PROCESS), ON_LINKS(test)
#define RULE(name) static void name(__attribute__((unused)) void** state)

/* An argument is a pattern, such as 'closing*', that picks the tests to run. */
#define RUN(...)                                      \
  int main(int argc, char** argv) {                   \
    const struct CMUnitTest tests[] = {__VA_ARGS__};  \
    rig_begin(argc, argv);                            \
    return cmocka_run_group_tests(tests, NULL, NULL); \
  }

void rig_begin(int argc, char** argv);
int rig_set_up(void** state);
int rig_tear_down(void** state);

/* ---- Statuses ------------------------------------------------------------------------------- */

#define EXPECT(status, call) expect_status(status, call, #call, __FILE__, __LINE__)
#define OK(call) EXPECT(TRACER_OK, call)
/* The failure's message must hold `words`. */
#define REFUSED(status, words, call) (EXPECT(status, call), expect_words(words, __FILE__, __LINE__))
void expect_status(tracer_status_t wanted, tracer_status_t got, const char* call, const char* file,
                   int line);
void expect_words(const char* words, const char* file, int line);

/* ---- Nodes and handles ---------------------------------------------------------------------- */

typedef struct {
  route_t route;
  const char* directory; /* this test's TRACER_RUNTIME_DIR */
  tracer_node_t* source;
  tracer_node_t* sink;
} rig_t;
extern rig_t rig;

#define NODE_OPTIONS(...) (&(tracer_node_options_t){sizeof(tracer_node_options_t), __VA_ARGS__})
#define SUB_OPTIONS(...) (&(tracer_sub_options_t){sizeof(tracer_sub_options_t), __VA_ARGS__})

/* Zeroed memory, and formatted text, that outlive the test's nodes. */
void* scratch(size_t size);
#define NEW(type) ((type*)scratch(sizeof(type)))
__attribute__((format(printf, 1, 2))) const char* text(const char* format, ...);

tracer_node_t* open_node(const tracer_node_options_t* options);
tracer_node_t* open_member(const char* name);
tracer_vertex_t* open_vertex(tracer_node_t* node, const char* path, int64_t wait_ns);
tracer_sub_t* subscribe(tracer_node_t* node, const char* path, const tracer_sub_options_t* options,
                        tracer_sample_fn fn, void* ctx);
tracer_sub_t* subscribe_into(tracer_node_t* node, const char* path, tracer_vertex_t* target);
/* Hands a handle over to the caller, to close. */
void* disown(void* handle);

/* A loopback URL whose port stays this test's, whether or not anything listens on it. */
const char* reserve_url(void);
/* `listen_at` returns the URL as bound; `dial` waits for the link. */
const char* listen_at(tracer_node_t* node, const char* mount, const char* url);
void dial(tracer_node_t* node, const char* mount, const char* url);

/* Opens `rig.source` and `rig.sink`, and joins them by the test's route. */
void wire_with(const tracer_node_options_t* source, const tracer_node_options_t* sink);
void wire(void);
/* What the source and the sink call the vertex at `path`. */
const char* at_source(const char* path);
const char* at_sink(const char* path);
tracer_vertex_t* publisher(const char* path, int64_t wait_ns);
/* These return once the source has the subscription, however slow the machine. */
tracer_sub_t* hear(const char* path, const tracer_sub_options_t* options, tracer_sample_fn fn,
                   void* ctx);
tracer_sub_t* pull(const char* path, uint32_t flags, size_t backlog);

#endif
