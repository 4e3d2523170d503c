#include "pattern.h"

#include <arpa/inet.h>
#include <dirent.h>
#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A block repeated, so that the C library's copying and comparing do the work. */
enum { PERIOD = 72 };

static void first_block(uint64_t block[PERIOD / 8], size_t size, uint64_t number) {
  block[0] = number;
  for (size_t at = 1; at < PERIOD / 8; ++at)
    block[at] = (block[at - 1] + size) * 0x9E3779B97F4A7C15;
}

void fill_pattern(void* data, size_t size, uint64_t number) {
  uint64_t block[PERIOD / 8];
  first_block(block, size, number);
  size_t filled = size < PERIOD ? size : PERIOD;
  memcpy(data, block, filled);
  for (; filled < size; filled *= 2) {
    memcpy((char*)data + filled, data, size - filled < filled ? size - filled : filled);
  }
}

uint64_t pattern_number(const void* data) {
  uint64_t number;
  memcpy(&number, data, sizeof number);
  return number;
}

bool is_intact(const void* data, size_t size) {
  if (size < sizeof(uint64_t)) return false;
  uint64_t block[PERIOD / 8];
  first_block(block, size, pattern_number(data));
  if (size <= PERIOD) return memcmp(data, block, size) == 0;
  return memcmp(data, block, PERIOD) == 0 &&
         memcmp(data, (const char*)data + PERIOD, size - PERIOD) == 0;
}

tracer_status_t publish_pattern(tracer_vertex_t* vertex, size_t size, uint64_t number) {
  void* data = malloc(size);
  fill_pattern(data, size, number);
  const tracer_status_t status = tracer_publish(vertex, data, size);
  free(data);
  return status;
}

tracer_status_t loan_pattern(tracer_vertex_t* vertex, size_t size, uint64_t number) {
  tracer_loan_t* loan;
  tracer_mut_span_t span;
  const tracer_status_t status = tracer_loan(vertex, size, &loan, &span);
  if (status < 0) return status;
  fill_pattern(span.data, size, number);
  return tracer_loan_publish(&loan, size);
}

size_t random_size(unsigned* seed) {
  const size_t least = (size_t)8 << (rand_r(seed) % 17);
  return least + ((size_t)rand_r(seed) % least);
}

typedef struct {
  uintptr_t start;
  uintptr_t end;
  char access[5];
  place_t place;
  char line[512];
} mapping_t;

static bool next_mapping(FILE* maps, mapping_t* out) {
  /* NOLINTBEGIN(cert-err34-c): the kernel writes these numbers */
  return fgets(out->line, sizeof out->line, maps) &&
         sscanf(out->line, "%" SCNxPTR "-%" SCNxPTR " %4s %" SCNx64 " %*s %" SCNu64, &out->start,
                &out->end, out->access, &out->place.offset, &out->place.file) == 5;
  /* NOLINTEND(cert-err34-c) */
}

static mapping_t mapping_at(const void* address) {
  FILE* maps = fopen("/proc/self/maps", "re");
  mapping_t mapping = {0};
  while (next_mapping(maps, &mapping) && mapping.end <= (uintptr_t)address) {
  }
  (void)fclose(maps);
  return mapping;
}

place_t place_of(const void* address) {
  const mapping_t mapping = mapping_at(address);
  if (!strstr(mapping.line, "memfd:tracer-pool")) return (place_t){0, 0};
  return (place_t){mapping.place.file, mapping.place.offset + ((uintptr_t)address - mapping.start)};
}

bool is_writable(const void* address) { return mapping_at(address).access[1] == 'w'; }

long count_mappings(const char* name) {
  FILE* maps = fopen("/proc/self/maps", "re");
  long count = 0;
  for (mapping_t mapping; next_mapping(maps, &mapping);)
    count += strstr(mapping.line, name) != NULL;
  (void)fclose(maps);
  return count;
}

long count_descriptors(void) {
  DIR* descriptors = opendir("/proc/self/fd");
  long count = 0;
  while (readdir(descriptors)) ++count;
  closedir(descriptors);
  return count;
}

/* A sanitizer replaces malloc, and keeps its own count. */
__attribute__((weak)) size_t __sanitizer_get_current_allocated_bytes(void);

long heap_kib(void) {
  if (__sanitizer_get_current_allocated_bytes) {
    return (long)(__sanitizer_get_current_allocated_bytes() / 1024);
  }
  const struct mallinfo2 heap = mallinfo2();
  return (long)((heap.uordblks + heap.hblkhd) / 1024);
}

long memory_kib(int pid, const char* field) {
  char line[256];
  (void)snprintf(line, sizeof line, "/proc/%d/status", pid);
  FILE* status = fopen(line, "re");
  long kib = -1;
  while (fgets(line, sizeof line, status)) {
    if (strncmp(line, field, strlen(field)) == 0) kib = strtol(line + strlen(field), NULL, 10);
  }
  (void)fclose(status);
  return kib;
}

int reserve_port(unsigned* port) {
  const int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const int yes = 1;
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  const bool is_bound = setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) == 0 &&
                        bind(fd, (struct sockaddr*)&address, size) == 0 &&
                        getsockname(fd, (struct sockaddr*)&address, &size) == 0;
  *port = ntohs(address.sin_port);
  return is_bound ? fd : -1;
}
