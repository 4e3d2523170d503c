#include "common/stop.hpp"

#include <sys/eventfd.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>

#include "common/report.hpp"

namespace tr::tools {
namespace {

std::atomic<stop_t> first_reason = stop_t::none;
std::atomic<int> first_signal = 0;
std::atomic<instant_t> first_signal_time = kNever;
std::atomic<tracer_node_t*> node_to_shut_down = nullptr;
int stop_fd = -1;  // readable from the stop on

void set_alarm(duration_t first, duration_t then_every) noexcept {
  const auto as_timeval = [](duration_t span) {
    const auto us = std::chrono::ceil<std::chrono::microseconds>(span).count();
    return timeval{.tv_sec = us / 1'000'000, .tv_usec = us % 1'000'000};
  };
  const itimerval timer{.it_interval = as_timeval(then_every), .it_value = as_timeval(first)};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

void on_signal(int number) {
  const int saved_errno = errno;
  if (number != SIGALRM && first_signal == 0) {
    first_signal = number;
    first_signal_time = now();
    set_alarm(kGrace, kGrace);
  }
  request_stop(number == SIGALRM ? stop_t::deadline : stop_t::signal);
  errno = saved_errno;
}

void watch_reader() {
  std::array<pollfd, 2> fds{{{STDOUT_FILENO, 0, 0}, {stop_fd, POLLIN, 0}}};
  while (poll(fds.data(), fds.size(), -1) < 0 && errno == EINTR) {
  }
  if (fds[0].revents != 0) request_stop(stop_t::reader_gone);
}

}  // namespace

void catch_stop_signals() {
  stop_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  if (stop_fd < 0) fail_with_errno("cannot start");
  struct sigaction action{};
  action.sa_handler = on_signal;
  for (const int number : {SIGINT, SIGTERM, SIGALRM}) sigaddset(&action.sa_mask, number);
  for (const int number : {SIGINT, SIGTERM, SIGALRM}) sigaction(number, &action, nullptr);
  pthread_sigmask(SIG_UNBLOCK, &action.sa_mask, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
}

void stop_at(instant_t deadline) {
  if (deadline == kNever || stop_reason() != stop_t::none) return;
  set_alarm(std::max(deadline - now(), duration_t(1)), {});
}

void request_stop(stop_t reason) noexcept {
  stop_t none = stop_t::none;
  if (!first_reason.compare_exchange_strong(none, reason)) return;
  eventfd_write(stop_fd, 1);
  if (tracer_node_t* node = node_to_shut_down) tracer_node_shutdown(node);
}

stop_t stop_reason() noexcept { return first_reason; }

int stop_descriptor() noexcept { return stop_fd; }

instant_t signalled_at() noexcept { return first_signal_time; }

void die_by_stop_signal() noexcept {
  std::signal(first_signal, SIG_DFL);
  std::raise(first_signal);
  _exit(128 + first_signal);  // as process 1, which default actions do not reach
}

bool wait_for(std::vector<pollfd> fds, instant_t deadline) {
  fds.push_back({stop_fd, POLLIN, 0});
  while (stop_reason() == stop_t::none) {
    const std::int64_t ns = timeout_until(deadline);
    const timespec timeout{.tv_sec = ns / 1'000'000'000, .tv_nsec = ns % 1'000'000'000};
    if (ppoll(fds.data(), fds.size(), deadline == kNever ? nullptr : &timeout, nullptr) >= 0) break;
    if (errno != EINTR) fail_with_errno("cannot wait");
  }
  return stop_reason() == stop_t::none;
}

shutdown_on_stop_t::shutdown_on_stop_t(tracer_node_t* node) noexcept {
  node_to_shut_down = node;
  if (stop_reason() != stop_t::none) tracer_node_shutdown(node);
}

shutdown_on_stop_t::~shutdown_on_stop_t() { node_to_shut_down = nullptr; }

std::jthread start_helper_thread(std::function<void()> body) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  std::jthread thread(std::move(body));
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return thread;
}

reader_watch_t::reader_watch_t() : thread_(start_helper_thread(watch_reader)) {}

}  // namespace tr::tools
