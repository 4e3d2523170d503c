#include "backends/cuda/cuda.hpp"

#include <cuda_runtime_api.h>

#include "os/error.hpp"

namespace tr::backends {
namespace {

// Any call on another device would make a context there, which costs that GPU memory.
template <class Call>
bool on_device(int ordinal, Call call) noexcept {
  int before = 0;
  if (cudaGetDevice(&before) != cudaSuccess || cudaSetDevice(ordinal) != cudaSuccess) return false;
  const bool succeeded = call() == cudaSuccess;
  if (before != ordinal) cudaSetDevice(before);
  return succeeded;
}

}  // namespace

status_t cuda_check(int ordinal) noexcept {
  int count = 0;
  if (const cudaError_t error = cudaGetDeviceCount(&count); error != cudaSuccess) {
    return os::fail(status_t::not_found, "CUDA finds no GPU: %s", cudaGetErrorString(error));
  }
  if (ordinal < count) return status_t::ok;
  return os::fail(status_t::not_found, "there is no GPU %d: CUDA finds %d", ordinal, count);
}

void* cuda_alloc(int ordinal, std::size_t size) noexcept {
  void* block = nullptr;
  return on_device(ordinal, [&] { return cudaMalloc(&block, size); }) ? block : nullptr;
}

void cuda_free(int ordinal, void* block) noexcept {
  on_device(ordinal, [&] { return cudaFree(block); });
}

bool cuda_copy_to_host(int ordinal, void* to, const void* from, std::size_t size) noexcept {
  return on_device(ordinal, [&] { return cudaMemcpy(to, from, size, cudaMemcpyDeviceToHost); });
}

}  // namespace tr::backends
