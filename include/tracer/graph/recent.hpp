#pragma once

#include <tracer/graph/slot.hpp>

namespace tr::graph {

/// References that this thread is done with, to the last value that it published or read. If it
/// comes back to that value, as it does to displace it or to read it again, they save an atomic
/// operation. Only a block from a source that caches per thread is kept, so this is no more
/// than one more block in that cache.
class recent_t {
 public:
  /// As `value.release(count)`.
  TRACER_HOT static void release(const value_t& value, std::size_t count = 1) noexcept {
    if constexpr (!config_t::kCachesPerThread) return value.release(count);
    recent_t& recent = config_t::per_thread<recent_t>();
    if (recent.value_ == &value && recent.refs_ != 0) {
      recent.refs_ += count;
    } else if (value.is_cached_block(kLargestBlock) && (recent.is_open_ || recent.open())) {
      if (recent.refs_ != 0) recent.value_->release(recent.refs_);
      recent.value_ = &value;
      recent.refs_ = count;
    } else {
      value.release(count);
    }
  }

  /// As `displaced.release()`.
  TRACER_HOT static void release(displaced_t displaced) noexcept {
    if constexpr (!config_t::kCachesPerThread) return displaced.release();
    recent_t& recent = config_t::per_thread<recent_t>();
    if (recent.value_ == displaced.value) displaced.refs += std::exchange(recent.refs_, 0);
    displaced.release();
  }

  /// As `slot.load()`.
  TRACER_HOT static value_ref_t load(const slot_t& slot) noexcept {
    if constexpr (!config_t::kCachesPerThread) return slot.load();
    recent_t& recent = config_t::per_thread<recent_t>();
    if (recent.refs_ == 0 || slot.peek() != recent.value_) return slot.load();
    --recent.refs_;
    return value_ref_t::adopt(recent.value_);
  }

 private:
  static constexpr std::size_t kLargestBlock = std::size_t{16} << 20;

  [[gnu::cold]] bool open() noexcept { return is_open_ = config_t::at_thread_exit<close>(); }

  static void close() noexcept {
    const recent_t recent = std::exchange(config_t::per_thread<recent_t>(), {});
    if (recent.refs_ != 0) recent.value_->release(recent.refs_);
  }

  const value_t* value_ = nullptr;
  std::size_t refs_ = 0;
  bool is_open_ = false;
};

}  // namespace tr::graph
