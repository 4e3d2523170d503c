#include "links/stream/socket_watch.hpp"

#include <poll.h>
#include <sys/epoll.h>

namespace tr::links {
namespace {

// Leaving the set and coming back costs about what this many frames save.
constexpr unsigned kStreakToPoll = 8;
constexpr std::int64_t kLongestQuiet = 500 * os::kMicrosecond;

}  // namespace

bool socket_watch_t::start() noexcept { return is_in_set_ = loop_.add(fd_, watch_, EPOLLIN); }

void socket_watch_t::stop() noexcept {
  loop_.stop_polling(*this);
  loop_.remove(fd_);
}

void socket_watch_t::note_input() noexcept {
  // A timer's round may come between.
  const bool goes_on = loop_.round_number() - last_round_ <= 2 && loop_.last_rest() < last_round_;
  streak_ = goes_on ? streak_ + 1 : 0;
  last_round_ = loop_.round_number();
  last_input_ = loop_.round_start();
  if (is_polled_ || streak_ < kStreakToPoll) return;
  const std::lock_guard lock(mutex_);
  if (wants_output_) return;
  loop_.remove(fd_);
  is_in_set_ = false;
  is_polled_ = true;
  loop_.start_polling(*this);
}

void socket_watch_t::want_output(bool wanted) noexcept {
  const std::lock_guard lock(mutex_);
  wants_output_ = wanted;
  update_set();
}

void socket_watch_t::update_set() noexcept {
  const std::uint32_t events = wants_output_ ? EPOLLIN | EPOLLOUT : EPOLLIN;
  if (std::exchange(is_in_set_, true)) {
    loop_.modify(fd_, watch_, events);
  } else if (!loop_.add(fd_, watch_, events)) {
    is_lost_.store(true);
    loop_.schedule(watch_, 0);
  }
}

bool socket_watch_t::has_work(std::int64_t time) noexcept {
  if (is_readable_) return true;
  if (time - last_input_ > kLongestQuiet && try_rest()) {
    loop_.stop_polling(*this);
    return false;
  }
  pollfd asked{.fd = fd_, .events = POLLIN, .revents = 0};
  return is_readable_ = poll(&asked, 1, 0) > 0;
}

void socket_watch_t::work() noexcept {
  is_readable_ = false;
  watch_.on_ready(EPOLLIN);
}

bool socket_watch_t::try_rest() noexcept {
  is_polled_ = is_readable_ = false;
  const std::lock_guard lock(mutex_);
  if (!is_in_set_) update_set();
  return true;
}

}  // namespace tr::links
