#pragma once

#include <tracer/mem/hook.hpp>

#include "os/loop.hpp"
#include "os/spin_policy.hpp"

namespace tr::os {

/// Decides which thread runs a loop's rounds: an I/O thread, the application's, or a thread that
/// is blocked in the library anyway and so receives for itself, with no hand-off.
///
/// Whoever holds the baton runs rounds. The I/O thread sleeps without it, on a second epoll set
/// that holds the loop's; a leader mutes that entry, so that frames wake only the leader.
class driver_t final : watch_t {
 public:
  struct hooks_t {
    hook_t<> after_round;  ///< with the baton
    hook_t<> after_turn;   ///< having given the baton up
    hook_t<> thread_ended;
  };

  driver_t(spin_policy_t::mode_t spin, hooks_t hooks) noexcept : spin_(spin), hooks_(hooks) {}

  [[nodiscard]] loop_t& loop() noexcept { return loop_; }
  [[nodiscard]] bool is_open() const noexcept { return open_.load(); }
  [[nodiscard]] bool has_thread() const noexcept { return has_thread_.load(); }

  /// Opens the loop and, if `threaded`, starts the I/O thread. Not concurrently with itself.
  [[nodiscard]] status_t open(bool threaded) noexcept;
  /// Ends the I/O thread, waiting for it unless this is it.
  void stop_thread() noexcept;

  /// In a round: has the I/O thread give the baton up after it.
  void end_turn() noexcept { turn_is_over_ = true; }

  /// Takes the baton, unless another thread is already leading.
  [[nodiscard]] bool try_lead() noexcept;
  /// Runs one round, spinning or sleeping until `deadline` for it. False if there was none.
  bool lead_round(std::int64_t deadline) noexcept;
  /// With `may_linger`, a leader that is kept busy is expected back, so the I/O thread stays muted
  /// for a moment longer.
  void stop_leading(bool may_linger) noexcept;

 private:
  void serve() noexcept;
  [[nodiscard]] bool try_take_baton() noexcept;
  /// Does what follows a round, if there was one.
  bool finish(bool had_round) noexcept;
  /// When to stop spinning, for a thread that is ready for more at `time`.
  [[nodiscard]] std::int64_t spin_end(std::int64_t time) noexcept;
  void leave_loop() noexcept;
  void set_muted(bool muted) noexcept;
  void on_timer() noexcept override;

  loop_t loop_;
  descriptor_t sleep_set_;
  descriptor_t summons_;
  pthread_t thread_{};
  std::atomic<bool> open_{false};
  std::atomic<bool> has_thread_{false};
  std::atomic<bool> led_{false};
  std::atomic<bool> thread_was_refused_{false};
  mutex_t baton_;

  // The baton's.
  spin_policy_t spin_;
  bool leader_has_baton_ = false;
  bool turn_is_over_ = false;
  std::atomic<bool> muted_{false};  ///< only while no event can reach the I/O thread
  std::int64_t linger_end_ = 0;     ///< when its timer is due, if it is set
  /// The last frames, until the clock is next read: reading it for them would delay an answer.
  struct {
    std::int64_t arrival = 0;
    bool follow_sending = false;
  } fresh_frames_;
  std::int64_t last_frames_ = 0;
  std::int64_t frame_gap_ = kNever;
  std::int64_t last_led_ = 0;
  hooks_t hooks_;
};

}  // namespace tr::os
