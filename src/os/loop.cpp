#include "os/loop.hpp"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <span>

#include "os/error.hpp"
#include "os/threads.hpp"

namespace tr::os {
namespace {

// In place of a deadline, for a watch that is about to be called.
constexpr std::int64_t kDue = -1;

// Asking epoll takes as long as a round trip through memory. While anything is polled it is asked
// this often, unless frames have lately come that way.
constexpr std::int64_t kDescriptorPeriod = 20 * kMicrosecond;
constexpr std::int64_t kDescriptorsBusy = kMillisecond;
constexpr int kLooksPerSpin = 32;

bool control(int epoll, int operation, int fd, void* tag, std::uint32_t events) noexcept {
  epoll_event event{.events = events, .data = {.ptr = tag}};
  return epoll_ctl(epoll, operation, fd, &event) == 0;
}

descriptor_t open_timer() noexcept {
  return descriptor_t::open(
      [] { return timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK); });
}

void set_timer(const descriptor_t& timer, std::int64_t deadline) noexcept {
  itimerspec when{};  // all zeros disarms it
  if (deadline != kNever) when.it_value = to_timespec(std::max<std::int64_t>(deadline, 1));
  timerfd_settime(timer.get(), TFD_TIMER_ABSTIME, &when, nullptr);
}

// epoll counts in milliseconds, so the last one is left to ppoll.
int wait_for_events(int epoll, std::span<epoll_event> events, std::int64_t deadline) noexcept {
  int timeout_ms = deadline == 0 ? 0 : -1;
  if (deadline != 0 && deadline != kNever) {
    const std::int64_t left = std::max<std::int64_t>(deadline - now(), 0);
    timeout_ms = static_cast<int>(std::min<std::int64_t>(left / kMillisecond, INT_MAX));
    if (timeout_ms == 0) {
      pollfd readable{.fd = epoll, .events = POLLIN, .revents = 0};
      const timespec rest = to_timespec(left);
      ppoll(&readable, 1, &rest, nullptr);
    }
  }
  return epoll_wait(epoll, events.data(), static_cast<int>(events.size()), timeout_ms);
}

}  // namespace

status_t loop_t::open() noexcept {
  epoll_ = open_epoll();
  if (epoll_) kick_ = open_eventfd();
  if (kick_) marker_ = open_timer();
  if (marker_) timer_ = open_timer();
  if (timer_ && control(fd(), EPOLL_CTL_ADD, kick_.get(), &kick_, EPOLLIN) &&
      control(fd(), EPOLL_CTL_ADD, timer_.get(), &timer_, EPOLLIN)) {
    return status_t::ok;
  }
  epoll_ = {};
  kick_ = {};
  marker_ = {};
  timer_ = {};
  return fail(status_t::system, "cannot start the event loop: %s", describe_errno(errno));
}

bool loop_t::add(int fd, watch_t& watch, std::uint32_t events) noexcept {
  return control(epoll_.get(), EPOLL_CTL_ADD, fd, &watch, events);
}

void loop_t::modify(int fd, watch_t& watch, std::uint32_t events) noexcept {
  control(epoll_.get(), EPOLL_CTL_MOD, fd, &watch, events);
}

void loop_t::remove(int fd) noexcept { control(epoll_.get(), EPOLL_CTL_DEL, fd, nullptr, 0); }

void loop_t::schedule(watch_t& watch, std::int64_t deadline) noexcept {
  const std::lock_guard lock(timers_mutex_);
  if (deadline >= watch.deadline_) return;
  watch.deadline_ = deadline;
  timed_.push_back(watch);
  if (deadline < armed_) arm(deadline);
}

void loop_t::postpone(watch_t& watch, std::int64_t deadline) noexcept {
  const std::lock_guard lock(timers_mutex_);
  if (watch.deadline_ == kDue || deadline <= watch.deadline_) return;
  if (std::exchange(watch.deadline_, deadline) != armed_) return;
  // Moving a timer programs the hardware twice, which a hypervisor makes dear. With another timer
  // already at the new time, once is enough.
  set_timer(marker_, deadline);
  arm_earliest();
}

void loop_t::cancel(watch_t& watch) noexcept {
  const std::lock_guard lock(timers_mutex_);
  (watch.deadline_ == kDue ? due_ : timed_).remove(watch);
  watch.deadline_ = kNever;
}

bool loop_t::has_due_timer() noexcept {
  const std::lock_guard lock(timers_mutex_);
  return armed_ <= now();
}

void loop_t::arm(std::int64_t deadline) noexcept {
  armed_ = deadline;
  set_timer(timer_, deadline);
}

void loop_t::kick() noexcept { eventfd_write(kick_.get(), 1); }

bool loop_t::run_round(std::int64_t deadline) noexcept {
  if (deadline != 0 && !try_rest()) deadline = 0;
  std::array<epoll_event, 64> events;
  const int count = std::max(wait_for_events(fd(), events, deadline), 0);
  if (count == 0 && polled_.empty()) return false;
  const std::int64_t time = now();
  descriptors_due_ = time + kDescriptorPeriod;
  if (count == 0 && !has_polled_work(time)) return false;
  round(time, [&] {
    for (const epoll_event& event : std::span(events).first(static_cast<std::size_t>(count))) {
      if (event.data.ptr == &timer_) {
        fire_timers();
      } else if (event.data.ptr == &kick_) {
        eventfd_t kicks = 0;
        eventfd_read(kick_.get(), &kicks);
      } else {
        static_cast<watch_t*>(event.data.ptr)->on_ready(event.events);
      }
    }
    if (traffic.received) descriptors_busy_until_ = time + kDescriptorsBusy;
    do_polled_work();
  });
  return true;
}

bool loop_t::spin_round(std::int64_t time) noexcept {
  if (polled_.empty() || time >= descriptors_due_ || time < descriptors_busy_until_) {
    return run_round(0);
  }
  for (int looks = 0; !has_polled_work(time); relax()) {
    if (++looks == kLooksPerSpin) return false;
  }
  round(time, [&] { do_polled_work(); });
  return true;
}

bool loop_t::has_polled_work(std::int64_t time) const noexcept {
  for (polled_t& polled : polled_) {
    if (polled.has_work(time)) return true;
  }
  return false;
}

void loop_t::do_polled_work() noexcept {
  for (polled_t& polled : polled_) {
    if (polled.has_work(round_start_)) polled.work();
  }
}

bool loop_t::try_rest() noexcept {
  last_rest_ = round_number_;
  for (polled_t& polled : polled_) {
    if (!polled.try_rest()) return false;
    polled_.remove(polled);
  }
  return true;
}

void loop_t::end_round() noexcept {
  while (watch_t* watch = ending_.pop_front()) {
    const graph::section_t section;
    watch->on_round_end();
  }
}

void loop_t::fire_timers() noexcept {
  std::unique_lock lock(timers_mutex_);
  armed_ = 0;  // so that the calls below do not each set the timer
  for (watch_t& watch : timed_) {
    if (watch.deadline_ > round_start_) continue;
    timed_.remove(watch);
    watch.deadline_ = kDue;
    due_.push_back(watch);
  }
  while (watch_t* watch = due_.pop_front()) {
    watch->deadline_ = kNever;
    lock.unlock();
    watch->on_timer();
    lock.lock();
  }
  arm_earliest();
}

void loop_t::arm_earliest() noexcept {
  std::int64_t earliest = kNever;
  for (const watch_t& watch : timed_) earliest = std::min(earliest, watch.deadline_);
  arm(earliest);
}

}  // namespace tr::os
