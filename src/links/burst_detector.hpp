#pragma once

#include "os/loop.hpp"

namespace tr::links {

/// Tells a burst from lone messages: in a burst, the sender spends most of its time writing. The
/// time is every link's, so that a burst to many peers is seen as one.
class burst_detector_t {
 public:
  /// Runs `write` and returns true, unless this send starts a burst. Needs the peer's guard.
  template <class Write>
  bool write_if_lone(os::loop_t& loop, Write write) noexcept {
    const std::int64_t start = os::now();
    const std::int64_t time_writing = loop.traffic.time_writing.load(std::memory_order_relaxed);
    const bool is_close = start - last_write_start_ < 2 * (time_writing - time_writing_then_);
    const unsigned close_sends = is_close ? close_sends_.load(std::memory_order_relaxed) + 1 : 0;
    close_sends_.store(close_sends, std::memory_order_relaxed);
    if (close_sends >= kCloseSendsInBurst) return false;
    last_write_start_ = start;
    time_writing_then_ = time_writing;
    write_timed(loop, write, start);
    return true;
  }

  /// For a write that a link puts off, which also takes time from a burst to the others.
  template <class Write>
  static void write_timed(os::loop_t& loop, Write write, std::int64_t start = os::now()) noexcept {
    write();
    loop.traffic.time_writing.fetch_add(os::now() - start, std::memory_order_relaxed);
  }

  /// A frame was received, or the burst is over. Any thread.
  void reset() noexcept { close_sends_.store(0, std::memory_order_relaxed); }

 private:
  // Batching any sooner would delay a few lone messages by more than it saves.
  static constexpr unsigned kCloseSendsInBurst = 4;

  std::int64_t last_write_start_ = 0;
  std::int64_t time_writing_then_ = 0;
  std::atomic<unsigned> close_sends_{0};
};

}  // namespace tr::links
