/* The address given out faults at any touch. The bytes are a fixed distance above it. */
#include <string.h>
#include <sys/mman.h>

#include "gpu.h"

#define DISTANCE ((size_t)4 << 20)

static void* allocate(void* ctx, size_t size) {
  (void)ctx;
  if (size > DISTANCE) return NULL;
  char* block = mmap(NULL, 2 * DISTANCE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (block == MAP_FAILED) return NULL;
  return mprotect(block + DISTANCE, size, PROT_READ | PROT_WRITE) == 0 ? block : NULL;
}

static void give_back(void* ctx, void* block, size_t size) {
  (void)ctx, (void)size;
  munmap(block, 2 * DISTANCE);
}

static tracer_status_t download(void* ctx, void* to, const void* from, size_t len) {
  (void)ctx;
  memcpy(to, (const char*)from + DISTANCE, len);
  return TRACER_OK;
}

void upload(void* to, const void* from, size_t len) { memcpy((char*)to + DISTANCE, from, len); }

const tracer_device_t* find_gpu(void) {
  static const tracer_device_t device = {allocate, give_back, download, NULL};
  return &device;
}
