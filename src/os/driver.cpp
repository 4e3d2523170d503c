#include "os/driver.hpp"

#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "os/error.hpp"
#include "os/threads.hpp"

namespace tr::os {
namespace {

constexpr std::int64_t kBusyGap = 500 * kMicrosecond;
constexpr std::int64_t kLinger = kMillisecond;

bool control(const descriptor_t& set, int operation, int fd, std::uint32_t events) noexcept {
  epoll_event event{.events = events, .data = {}};
  return epoll_ctl(set.get(), operation, fd, &event) == 0;
}

}  // namespace

status_t driver_t::open(bool threaded) noexcept {
  if (!is_open()) {
    if (const status_t status = loop_.open(); failed(status)) return status;
    open_.store(true);
  }
  if (!threaded || has_thread()) return status_t::ok;

  const std::lock_guard lock(baton_);
  sleep_set_ = open_epoll();
  summons_ = sleep_set_ ? open_eventfd() : descriptor_t();
  // Timers reach the I/O thread even when muted, since the leader may have gone away.
  const bool ready = summons_ && control(sleep_set_, EPOLL_CTL_ADD, loop_.fd(), EPOLLIN) &&
                     control(sleep_set_, EPOLL_CTL_ADD, loop_.timer_fd(), EPOLLIN | EPOLLET) &&
                     control(sleep_set_, EPOLL_CTL_ADD, summons_.get(), EPOLLIN | EPOLLET);
  const auto run = [](void* self) -> void* {
    static_cast<driver_t*>(self)->serve();
    return nullptr;
  };
  has_thread_.store(ready);
  const int error = ready ? start_thread(thread_, "tracer-io", run, this) : errno;
  if (error == 0) return status_t::ok;
  has_thread_.store(false);
  return fail(status_t::system, "cannot start the I/O thread: %s", describe_errno(error));
}

void driver_t::stop_thread() noexcept {
  if (!has_thread_.exchange(false)) return;
  if (pthread_equal(thread_, pthread_self()) != 0) {
    pthread_detach(thread_);
    return;
  }
  eventfd_write(summons_.get(), 1);
  pthread_join(thread_, nullptr);
}

void driver_t::serve() noexcept {
  prefer_short_turns();
  while (has_thread()) {
    if (try_take_baton()) {
      bool is_busy = finish(loop_.run_round(0));
      while (!led_.load() && has_thread() && !muted_ && !turn_is_over_) {
        if (const std::int64_t time = now(); time < spin_end(time)) {
          is_busy = finish(loop_.spin_round(time));
        } else if (is_busy || !loop_.try_rest()) {
          is_busy = finish(loop_.run_round(0));
        } else {
          break;
        }
      }
      if (!muted_) leave_loop();
      turn_is_over_ = false;
      baton_.unlock();
      hooks_.after_turn();
    }
    std::array<epoll_event, 3> events;
    if (has_thread()) epoll_wait(sleep_set_.get(), events.data(), events.size(), -1);
  }
  hooks_.thread_ended();
}

// A refusal is left on record, so that the leader calls the I/O thread back when it leaves.
bool driver_t::try_take_baton() noexcept {
  thread_was_refused_.store(true);
  if (!baton_.try_lock()) {
    if (muted_) return false;
    // A leader is on its way in or out, and until then the loop's events would keep this awake.
    baton_.lock();
  }
  thread_was_refused_.store(false);
  return true;
}

// Whoever comes next is woken by the loop's descriptor.
void driver_t::leave_loop() noexcept {
  if (!loop_.try_rest()) loop_.kick();
}

bool driver_t::finish(bool had_round) noexcept {
  if (!had_round) return false;
  if (std::exchange(loop_.traffic.received, false)) {
    if (fresh_frames_.arrival != 0) (void)spin_end(loop_.round_start());
    fresh_frames_ = {loop_.round_start(),
                     loop_.traffic.sent.exchange(false, std::memory_order_relaxed)};
    frame_gap_ = loop_.round_start() - last_frames_;
  }
  hooks_.after_round();
  return true;
}

std::int64_t driver_t::spin_end(std::int64_t time) noexcept {
  if (const std::int64_t arrival = std::exchange(fresh_frames_.arrival, 0)) {
    spin_.on_frames(arrival, time, fresh_frames_.follow_sending);
    last_frames_ = time;
  }
  return spin_.until();
}

bool driver_t::try_lead() noexcept {
  if (led_.exchange(true)) return false;
  baton_.lock();
  leader_has_baton_ = true;
  set_muted(true);
  return true;
}

bool driver_t::lead_round(std::int64_t deadline) noexcept {
  std::int64_t time = now();
  // Otherwise the timer would wake the I/O thread, only to find this one here.
  if (linger_end_ != 0 && linger_end_ - time < kLinger / 2) {
    loop_.postpone(*this, linger_end_ = time + kLinger);
  }
  for (; time < std::min(spin_end(time), deadline); time = now()) {
    if (finish(loop_.spin_round(time))) return true;
  }
  return finish(loop_.run_round(deadline));
}

void driver_t::stop_leading(bool may_linger) noexcept {
  const bool is_fresh = fresh_frames_.arrival != 0;
  const std::int64_t time = is_fresh ? fresh_frames_.arrival : now();
  if (muted_ && may_linger && frame_gap_ < kBusyGap &&
      (is_fresh || time - last_frames_ < kBusyGap)) {
    last_led_ = time;
    if (linger_end_ == 0) loop_.schedule(*this, linger_end_ = time + kLinger);
  } else {
    // With no I/O thread to do it, what was put off would wait for the application's next turn.
    if (!has_thread() && !loop_.try_rest()) finish(loop_.run_round(0));
    (void)spin_end(now());
    leave_loop();
    set_muted(false);
  }
  leader_has_baton_ = false;
  baton_.unlock();
  led_.store(false, std::memory_order_release);
  if (thread_was_refused_.load() && thread_was_refused_.exchange(false) && has_thread() &&
      loop_.has_due_timer()) {
    eventfd_write(summons_.get(), 1);
  }
  hooks_.after_turn();
}

void driver_t::on_timer() noexcept {
  linger_end_ = 0;
  if (leader_has_baton_) return;
  if (loop_.round_start() - last_led_ < kLinger) {
    loop_.schedule(*this, linger_end_ = last_led_ + kLinger);
  } else {
    set_muted(false);
  }
}

void driver_t::set_muted(bool muted) noexcept {
  if (muted == muted_ || !has_thread()) return;
  muted_ = false;
  control(sleep_set_, EPOLL_CTL_MOD, loop_.fd(), muted ? 0U : EPOLLIN);
  muted_ = muted;
}

}  // namespace tr::os
