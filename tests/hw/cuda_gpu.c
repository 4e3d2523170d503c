#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>

#include "gpu.h"

const tracer_device_t* find_gpu(void) {
  const tracer_device_t* device = NULL;
  int count = 0;
  const int has_one = cudaGetDeviceCount(&count) == cudaSuccess && count != 0;
  if (tracer_cuda_device(0, &device) != (has_one ? TRACER_OK : TRACER_NOT_FOUND)) abort();
  if (!device) printf("Skipped: %s\n", tracer_last_error());
  return device;
}

void upload(void* to, const void* from, size_t len) {
  if (cudaMemcpy(to, from, len, cudaMemcpyHostToDevice) != cudaSuccess) abort();
  if (cudaDeviceSynchronize() != cudaSuccess) abort();
}
