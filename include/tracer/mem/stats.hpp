#pragma once

#include <algorithm>
#include <cstddef>

namespace tr::mem {

/// Bytes are as asked for, without padding. The two totals wrap.
struct source_stats_t {
  std::size_t blocks_in_use = 0;
  std::size_t bytes_in_use = 0;
  std::size_t peak_bytes = 0;
  std::size_t granted = 0;
  std::size_t refused = 0;

  /// Counts a request that was answered with `block`, or null, and returns that.
  void* count_request(void* block, std::size_t size) noexcept {
    ++(block ? granted : refused);
    if (!block) return nullptr;
    ++blocks_in_use;
    bytes_in_use += size;
    peak_bytes = std::max(peak_bytes, bytes_in_use);
    return block;
  }

  void count_release(std::size_t size) noexcept {
    --blocks_in_use;
    bytes_in_use -= size;
  }
};

}  // namespace tr::mem
