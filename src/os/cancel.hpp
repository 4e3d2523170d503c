#pragma once

#include <mutex>
#include <tracer/mem/list.hpp>

#include "os/mutex.hpp"
#include "os/signal_board.hpp"

namespace tr::os {

/// Ends the waits of the threads that obey it, on whichever nodes they wait. Zeroed memory is one
/// that has not fired.
class cancel_t {
 public:
  /// While it lives, firing what this thread obeys notifies `channel` on `board`.
  class waiter_t : public mem::list_node_t<> {
   public:
    waiter_t(signal_board_t& board, signal_board_t::channel_t channel) noexcept
        : board_(board), channel_(channel) {
      if (!cancel_) return;
      const std::lock_guard lock(cancel_->mutex_);
      cancel_->waiters_.push_back(*this);
    }
    ~waiter_t() {
      if (!cancel_) return;
      const std::lock_guard lock(cancel_->mutex_);
      cancel_->waiters_.remove(*this);
    }

   private:
    friend cancel_t;
    cancel_t* cancel_ = obeyed;
    signal_board_t& board_;
    signal_board_t::channel_t channel_;
  };

  void fire() noexcept {
    const std::lock_guard lock(mutex_);
    fired_.store(1);
    for (const waiter_t& waiter : waiters_) waiter.board_.notify(waiter.channel_);
  }
  [[nodiscard]] bool has_fired() const noexcept { return fired_.load() != 0; }

  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local cancel_t* obeyed =
      nullptr;

 private:
  mutex_t mutex_;
  std::atomic<std::uint32_t> fired_{0};
  mem::list_t<waiter_t> waiters_;
};

/// Whether this thread's waits are to end as if their time had run out.
inline bool is_cancelled() noexcept { return cancel_t::obeyed && cancel_t::obeyed->has_fired(); }

}  // namespace tr::os
