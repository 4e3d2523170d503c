#pragma once

#include <utility>

#include "os/spin_policy.hpp"

namespace tr::os {

/// What a thread remembers of its waits for the process's other threads, to know when to spin.
class handover_t {
 public:
  [[nodiscard]] static handover_t& of_this_thread() noexcept {
    [[gnu::tls_model("initial-exec")]] static constinit thread_local handover_t instance;
    return instance;
  }

  /// This thread has given another something, which may be answered.
  void note_giving() noexcept { has_given_ = true; }

  /// Until when to spin; 0 for not at all.
  [[nodiscard]] std::int64_t begin_wait() noexcept {
    const bool has_given = std::exchange(has_given_, false);
    if (arrival_ == 0) return 0;
    policy_.on_frames(arrival_, now(), has_given);
    return policy_.until();
  }

  /// `by_thread` is false for a wait that a link or the clock ended.
  void end_wait(bool by_thread) noexcept { arrival_ = by_thread ? now() : 0; }

 private:
  spin_policy_t policy_{spin_policy_t::mode_t::adaptive};
  std::int64_t arrival_ = 0;
  bool has_given_ = false;
};

}  // namespace tr::os
