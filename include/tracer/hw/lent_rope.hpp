#pragma once

#include <tracer/view/rope.hpp>

namespace tr::hw {

/// Builds a rope over buffers that go back to their owner together. `returned` runs exactly once,
/// even on failure, when the builder and every view of them have gone.
class lent_rope_t {
 public:
  lent_rope_t(mem::block_source_t& source, hook_t<> returned) noexcept;
  lent_rope_t(const lent_rope_t&) = delete;
  lent_rope_t& operator=(const lent_rope_t&) = delete;
  ~lent_rope_t() { unleased_(); }

  void add(bytes_t buffer) noexcept;
  /// Adds a link that keeps `lease()` alive by itself. An empty segment is a failure to make one.
  void add(view::segment_ptr_t link) noexcept;
  [[nodiscard]] const view::segment_ptr_t& lease() const noexcept { return lease_; }

  [[nodiscard]] std::expected<view::rope_t, view::rope_error_t> finish() noexcept;

 private:
  view::segment_ptr_t lease_;
  hook_t<> unleased_;
  view::rope_t rope_;
  bool ok_;
};

}  // namespace tr::hw
