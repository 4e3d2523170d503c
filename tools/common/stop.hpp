// Why and when a tool is to stop. The first reason stands, and wakes every wait in this file.
#pragma once

#include <poll.h>
#include <tracer.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <thread>
#include <vector>

#include "common/time.hpp"

namespace tr::tools {

enum class stop_t : std::uint8_t { none, signal, deadline, reader_gone, finished };

/// How long a tool that is stopping waits for what it still has to deliver.
inline constexpr duration_t kGrace = std::chrono::seconds(2);

/// Thrown once a tool that a signal cut short has flushed: it then dies by that signal.
struct interrupted_t {};

/// Makes SIGINT and SIGTERM ask for a stop, and ignores SIGPIPE. From the first of them on, a
/// system call that blocks the main thread is interrupted every kGrace.
void catch_stop_signals();

void stop_at(instant_t deadline);

/// Safe in any thread, and in a signal handler.
void request_stop(stop_t reason) noexcept;

stop_t stop_reason() noexcept;

/// Readable from the stop on.
int stop_descriptor() noexcept;

/// When the first SIGINT or SIGTERM came, or kNever.
instant_t signalled_at() noexcept;

[[noreturn]] void die_by_stop_signal() noexcept;

/// Waits until one of `fds` is ready or it is `deadline`. False when the tool is to stop.
bool wait_for(std::vector<pollfd> fds, instant_t deadline);

/// While it lives, a stop shuts `node` down, which ends the library's waits.
class shutdown_on_stop_t {
 public:
  explicit shutdown_on_stop_t(tracer_node_t* node) noexcept;
  shutdown_on_stop_t(const shutdown_on_stop_t&) = delete;
  shutdown_on_stop_t& operator=(const shutdown_on_stop_t&) = delete;
  ~shutdown_on_stop_t();
};

/// Starts a thread that takes no signals, so that they interrupt the main thread.
std::jthread start_helper_thread(std::function<void()> body);

/// While it lives, stdout's reader going away stops the tool, even if nothing is being written.
class reader_watch_t {
 public:
  reader_watch_t();
  reader_watch_t(const reader_watch_t&) = delete;
  reader_watch_t& operator=(const reader_watch_t&) = delete;
  ~reader_watch_t() { request_stop(stop_t::finished); }

 private:
  std::jthread thread_;
};

}  // namespace tr::tools
