#include "backends/cuda/cuda.hpp"

#include "backends/built.h"
#include "support.hpp"

using namespace tr;
using namespace tr::capi;

namespace {

#ifdef TRACER_CUDA

constexpr int kMostDevices = 64;

// A device's context is the address of its number.
constexpr auto kOrdinals = [] {
  std::array<int, kMostDevices> ordinals{};
  for (int ordinal = 0; ordinal < kMostDevices; ++ordinal) ordinals[ordinal] = ordinal;
  return ordinals;
}();

int ordinal_of(void* ctx) noexcept { return *static_cast<const int*>(ctx); }

constexpr auto kDevices = [] {
  std::array<tracer_device_t, kMostDevices> devices{};
  for (const int& ordinal : kOrdinals) {
    devices[ordinal] = {
        [](void* ctx, size_t size) { return backends::cuda_alloc(ordinal_of(ctx), size); },
        [](void* ctx, void* block, size_t) { backends::cuda_free(ordinal_of(ctx), block); },
        [](void* ctx, void* to, const void* from, size_t len) -> tracer_status_t {
          return backends::cuda_copy_to_host(ordinal_of(ctx), to, from, len) ? TRACER_OK
                                                                             : TRACER_SYSTEM;
        },
        const_cast<int*>(&ordinal)};
  }
  return devices;
}();

status_t find_device(int ordinal, const tracer_device_t*& device) noexcept {
  if (ordinal >= kMostDevices) return fail(status_t::not_found, "there is no GPU %d", ordinal);
  const status_t status = backends::cuda_check(ordinal);
  if (!failed(status)) device = &kDevices[ordinal];
  return status;
}

#else

status_t find_device(int /*ordinal*/, const tracer_device_t*& /*device*/) noexcept {
  return fail(status_t::not_found, "this build has no CUDA: configure it with -Dcuda=enabled");
}

#endif

}  // namespace

tracer_status_t tracer_cuda_device(int ordinal, const tracer_device_t** out) {
  if (!out) return null_argument(__func__);
  *out = nullptr;
  if (ordinal < 0) return to_c(fail(status_t::invalid_argument, "GPUs are numbered from 0"));
  return to_c(find_device(ordinal, *out));
}
