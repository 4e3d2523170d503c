#pragma once

#include <tracer/mem/block_source.hpp>
#include <tracer/mem/bytes.hpp>
#include <tracer/mem/ref_count.hpp>

namespace tr::graph {

class origin_t;
using origin_ref_t = mem::ref_t<const origin_t>;

/// A path as a key and as text, shared by whatever must name a vertex for longer than a call.
class origin_t {
 public:
  /// The path whose key is `base` and then `rest`, both checked; or nothing, without memory.
  static origin_ref_t make(mem::block_source_t& source, bytes_t base, bytes_t rest = {}) noexcept;

  origin_t(mem::block_source_t& source, std::size_t key_size) noexcept
      : source_(source), key_size_(key_size) {}

  [[nodiscard]] bytes_t key() const noexcept {
    return {reinterpret_cast<const std::byte*>(this + 1), key_size_};
  }
  [[nodiscard]] const char* text() const noexcept {
    return reinterpret_cast<const char*>(this + 1) + key_size_;
  }

  void retain(std::size_t count = 1) const noexcept { refs_.add(count); }
  void release(std::size_t count = 1) const noexcept {
    if (refs_.drop(count)) destroy();
  }

 private:
  void destroy() const noexcept;

  mutable mem::ref_count_t<> refs_;
  mem::block_source_t& source_;
  std::size_t key_size_;
};

}  // namespace tr::graph
