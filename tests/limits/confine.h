/* Limits on the test's own process, and nodes whose log can be searched. */
#ifndef TRACER_TESTS_CONFINE_H
#define TRACER_TESTS_CONFINE_H

#include "capi/process.h"
#include "shm/pattern.h"

#define GIB ((size_t)1 << 30)
#define SECOND INT64_C(1000000000)
#define NO_DESCRIPTORS "Too many open files"

#define CONFINED_ON(test, route) {#test " " #route, test, rig_set_up, release, (void*)(route)}
#define CONFINED(test) {#test, test, rig_set_up, release, NULL}
int release(void** state);

/* The process may map only this many bytes more. */
void cap_memory(size_t more);
/* The process may open only this many descriptors more. */
void use_up_descriptors(int left);
void lift_limits(void);

/* Asserts that the process uses next to no processor time while this thread sleeps. */
void assert_idle(void);

/* One log for all such nodes of a test. */
#define LOGGED(...) NODE_OPTIONS(.log = log_line, __VA_ARGS__)
void log_line(void* ctx, int level, const char* message);
bool was_logged(const char* words);

/* `url_to_listen` is on loopback, and `with_trust` makes what it was bound to fit for dialling. */
const char* url_to_listen(const char* scheme);
const char* with_trust(const char* url);
const char* serve_by(tracer_node_t* node, const char* scheme);

/* A plain socket to a listener's port. */
int connect_to(const char* url);
/* Asserts that the listener closes it. */
void await_close(int socket);

/* A client of `server`, to show that it is still served. */
tracer_vertex_t* open_bystander(tracer_node_t* server, const char* url);
#define ASSERT_SERVED(bystander) assert_int_equal(stored(bystander), 7)

#endif
