#pragma once

namespace tr::os {

/// Starts to take a cache line from the other cores that have it.
inline void prefetch_to_write(const void* address) noexcept {
#if defined(__x86_64__)
  // The builtin fetches the line only to read it, unless the build names a processor.
  asm volatile("prefetchw (%0)" : : "r"(address));
#else
  __builtin_prefetch(address, 1);
#endif
}

}  // namespace tr::os
