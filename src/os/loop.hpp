#pragma once

#include <pthread.h>

#include <atomic>
#include <tracer/graph/reclaim.hpp>
#include <tracer/mem/list.hpp>
#include <tracer/wire/status.hpp>

#include "os/clock.hpp"
#include "os/descriptor.hpp"

namespace tr::os {

struct timed_tag_t;
struct round_tag_t;
struct polled_tag_t;

/// Something that a loop calls, always in a round.
class watch_t : public mem::list_node_t<timed_tag_t>, public mem::list_node_t<round_tag_t> {
 public:
  virtual void on_ready(std::uint32_t /*events*/) noexcept {}
  virtual void on_timer() noexcept {}
  /// Last in the round, when no event can name it any more, so it may destroy itself.
  virtual void on_round_end() noexcept {}

 protected:
  watch_t() = default;
  ~watch_t() = default;

 private:
  friend class loop_t;
  std::int64_t deadline_ = kNever;
};

/// Something that a loop which is awake asks for work, since that is quicker than an event.
class polled_t : public mem::list_node_t<polled_tag_t> {
 public:
  [[nodiscard]] virtual bool has_work(std::int64_t time) noexcept = 0;
  /// In a round.
  virtual void work() noexcept = 0;
  /// Arranges for an event or a timer to come with its next work. False if that is here already.
  [[nodiscard]] virtual bool try_rest() noexcept = 0;

 protected:
  polled_t() = default;
  ~polled_t() = default;
};

/// Descriptors and timers on one epoll set. Any thread may add, schedule and kick; one thread at a
/// time runs rounds.
class loop_t {
 public:
  [[nodiscard]] status_t open() noexcept;
  /// Readable whenever a round has work.
  [[nodiscard]] int fd() const noexcept { return epoll_.get(); }
  [[nodiscard]] int timer_fd() const noexcept { return timer_.get(); }

  [[nodiscard]] bool add(int fd, watch_t& watch, std::uint32_t events) noexcept;
  void modify(int fd, watch_t& watch, std::uint32_t events) noexcept;
  void remove(int fd) noexcept;

  /// Calls `on_timer` once, at `deadline` or the earlier one already set.
  void schedule(watch_t& watch, std::int64_t deadline) noexcept;
  /// Moves a call that is not yet under way to a later `deadline`.
  void postpone(watch_t& watch, std::int64_t deadline) noexcept;
  void cancel(watch_t& watch) noexcept;
  [[nodiscard]] bool has_due_timer() noexcept;
  /// Ends the present wait. Safe in a signal handler.
  void kick() noexcept;

  /// Waits until `deadline` for events, 0 meaning not at all, and handles them. False if none came.
  bool run_round(std::int64_t deadline) noexcept;
  /// One step of a spin, from `time` for a few microseconds at most. False if it found no work.
  bool spin_round(std::int64_t time) noexcept;
  /// Runs `work` as a round of its own.
  template <class Work>
  void as_round(Work work) noexcept {
    round(now(), work);
  }
  /// Stops polling, so that `fd` tells of all work. False if some is here already.
  [[nodiscard]] bool try_rest() noexcept;

  [[nodiscard]] bool is_in_round() const noexcept {
    return runner_.load(std::memory_order_relaxed) == pthread_self();
  }

  // In a round.
  void at_round_end(watch_t& watch) noexcept { ending_.push_back(watch); }
  /// It is looked at in this round, and from then on until it rests.
  void start_polling(polled_t& polled) noexcept { polled_.push_back(polled); }
  void stop_polling(polled_t& polled) noexcept { polled_.remove(polled); }
  [[nodiscard]] std::int64_t round_start() const noexcept { return round_start_; }
  [[nodiscard]] std::uint64_t round_number() const noexcept { return round_number_; }
  /// The number of the last round before it rested.
  [[nodiscard]] std::uint64_t last_rest() const noexcept { return last_rest_; }

  /// What links tell the loop, for the policies that batch and spin.
  struct traffic_t {
    bool received = false;  ///< in a round
    std::atomic<bool> sent{false};
    std::atomic<std::int64_t> time_writing{0};
  };
  traffic_t traffic;

 private:
  // Links let values go under their locks, so the values' hooks wait for a section to end.
  template <class Work>
  void round(std::int64_t start, Work work) noexcept {
    runner_.store(pthread_self(), std::memory_order_relaxed);
    round_start_ = start;
    ++round_number_;
    {
      const graph::section_t section;
      work();
    }
    if (!ending_.empty()) end_round();
    runner_.store({}, std::memory_order_relaxed);
  }
  void end_round() noexcept;
  [[nodiscard]] bool has_polled_work(std::int64_t time) const noexcept;
  void do_polled_work() noexcept;
  void fire_timers() noexcept;
  void arm(std::int64_t deadline) noexcept;
  void arm_earliest() noexcept;

  descriptor_t epoll_;
  descriptor_t timer_;
  descriptor_t marker_;  ///< a timer that nothing waits for
  descriptor_t kick_;
  std::atomic<pthread_t> runner_{};
  std::int64_t round_start_ = 0;
  std::uint64_t round_number_ = 0;
  std::uint64_t last_rest_ = 0;
  mem::list_t<watch_t, round_tag_t> ending_;
  mem::list_t<polled_t, polled_tag_t> polled_;
  std::int64_t descriptors_busy_until_ = 0;
  std::int64_t descriptors_due_ = 0;

  mutex_t timers_mutex_;
  mem::list_t<watch_t, timed_tag_t> timed_;
  mem::list_t<watch_t, timed_tag_t> due_;
  std::int64_t armed_ = kNever;
};

}  // namespace tr::os
