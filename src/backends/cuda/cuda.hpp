#pragma once

#include <tracer/mem/bytes.hpp>
#include <tracer/wire/status.hpp>

// The CUDA runtime's memory. Any thread may call, and its current device stays as it was.
namespace tr::backends {

/// Whether there is a GPU with this number. Fails naming the cause.
[[nodiscard]] status_t cuda_check(int ordinal) noexcept;

/// `size` bytes on that GPU, or null.
[[nodiscard]] void* cuda_alloc(int ordinal, std::size_t size) noexcept;
void cuda_free(int ordinal, void* block) noexcept;
/// Returns once the bytes are there.
[[nodiscard]] bool cuda_copy_to_host(int ordinal, void* to, const void* from,
                                     std::size_t size) noexcept;

}  // namespace tr::backends
