#pragma once

#include "os/loop.hpp"

namespace tr::links {

/// Tells a watch of its socket's events. The kernel makes each sender pay for an epoll set that the
/// socket is in, so one that keeps a spinning loop busy leaves the set and is asked directly.
class socket_watch_t final : os::polled_t {
 public:
  socket_watch_t(os::loop_t& loop, os::watch_t& watch, int fd) noexcept
      : loop_(loop), watch_(watch), fd_(fd) {}

  // In a round.
  [[nodiscard]] bool start() noexcept;
  void stop() noexcept;
  void note_input() noexcept;

  /// Any thread.
  void want_output(bool wanted) noexcept;
  /// Whether the system refused to take it back, so that no event will come. The watch's timer is
  /// called then.
  [[nodiscard]] bool is_lost() const noexcept { return is_lost_.load(); }

 private:
  [[nodiscard]] bool has_work(std::int64_t time) noexcept override;
  void work() noexcept override;
  [[nodiscard]] bool try_rest() noexcept override;
  void update_set() noexcept;

  os::loop_t& loop_;
  os::watch_t& watch_;
  const int fd_;

  os::mutex_t mutex_;
  bool is_in_set_ = false;
  bool wants_output_ = false;
  std::atomic<bool> is_lost_{false};

  // The loop's.
  bool is_polled_ = false;
  bool is_readable_ = false;
  unsigned streak_ = 0;
  std::uint64_t last_round_ = 0;
  std::int64_t last_input_ = 0;
};

}  // namespace tr::links
