/* The device that the tests of values in parts run on: a simulated one, or a real GPU. */
#ifndef TRACER_TESTS_GPU_H
#define TRACER_TESTS_GPU_H

#include <tracer.h>

/* NULL, having said why, if there is none. */
const tracer_device_t* find_gpu(void);
/* Writes device memory, as a kernel would. */
void upload(void* to, const void* from, size_t len);

#endif
