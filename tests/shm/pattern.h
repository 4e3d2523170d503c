/* Values whose every byte follows from their first word, and where values lie in memory. */
#ifndef TRACER_TESTS_PATTERN_H
#define TRACER_TESTS_PATTERN_H

#include <stdbool.h>
#include <tracer.h>

/* `size` is at least 8. */
void fill_pattern(void* data, size_t size, uint64_t number);
uint64_t pattern_number(const void* data);
bool is_intact(const void* data, size_t size);

/* Each waits for room if the handle does. */
tracer_status_t publish_pattern(tracer_vertex_t* vertex, size_t size, uint64_t number);
tracer_status_t loan_pattern(tracer_vertex_t* vertex, size_t size, uint64_t number);

/* From 8 bytes to 1 MiB, evenly over the orders of magnitude. */
size_t random_size(unsigned* seed);

/* Two addresses with the same place, in any processes, are the same memory. */
typedef struct {
  uint64_t file; /* 0 outside every pool */
  uint64_t offset;
} place_t;
place_t place_of(const void* address);
bool is_writable(const void* address);

/* How many of this process's mappings have `name` in their own. */
long count_mappings(const char* name);
long count_descriptors(void);
/* What malloc has handed out, the library's cached blocks included. */
long heap_kib(void);
/* A line of /proc/PID/status, such as "VmRSS:". */
long memory_kib(int pid, const char* field);

/* Binds a loopback port, which a listener may share, and returns the socket that holds it, or -1.
 */
int reserve_port(unsigned* port);

#endif
