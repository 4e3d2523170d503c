// Package counting is an allocator and a device for the tests, which cannot use cgo themselves.
package counting

/*
#cgo pkg-config: tracer
#include <stdlib.h>
#include <string.h>
#include <tracer.h>

typedef struct {
  tracer_allocator_t calls;
  tracer_device_t device;
  long blocks;
} counting_t;

static long add(counting_t* self, long blocks) { return __atomic_add_fetch(&self->blocks, blocks, __ATOMIC_SEQ_CST); }

static void* draw(void* self, size_t size) {
  add(self, 1);
  return malloc(size);
}

static void give_back(void* self, void* block, size_t size) {
  free(block);
  add(self, -1);
}

static tracer_status_t copy_to_host(void* self, void* to, const void* from, size_t len) {
  memcpy(to, from, len);
  return TRACER_OK;
}

static void fill(uintptr_t address, int byte, size_t len) { memset((void*)address, byte, len); }

static counting_t* make(void) {
  counting_t* self = malloc(sizeof *self);
  *self = (counting_t){{draw, give_back, NULL, self}, {draw, give_back, copy_to_host, self}, 0};
  return self;
}
*/
import "C"

import "unsafe"

// New gives a tracer_allocator_t, which is never freed, and the number of blocks it has out.
func New() (allocator unsafe.Pointer, blocks func() int) {
	self := C.make()
	return unsafe.Pointer(&self.calls), func() int { return int(C.add(self, 0)) }
}

// NewDevice is the same for a tracer_device_t.
func NewDevice() (device unsafe.Pointer, blocks func() int) {
	self := C.make()
	return unsafe.Pointer(&self.device), func() int { return int(C.add(self, 0)) }
}

// Fill writes to a device's memory.
func Fill(address uintptr, with byte, size int) {
	C.fill(C.uintptr_t(address), C.int(with), C.size_t(size))
}
