#include "pub/publisher.hpp"

#include <algorithm>
#include <utility>

#include "common/path.hpp"
#include "common/stop.hpp"

namespace tr::tools::pub {
namespace {

// A publish waits in steps, so that a stop is noticed while the node can still deliver.
constexpr duration_t kWaitStep = std::chrono::milliseconds(100);
constexpr duration_t kPatience = std::chrono::seconds(2);

}  // namespace

publisher_t::publisher_t(const options_t& options)
    : options_(options), node_(options.place, options.deadline) {
  if (options.path) target(*options.path);
  node_.serve();
}

publisher_t::target_t& publisher_t::target(const std::string& path) {
  if (const auto known = targets_.find(path); known != targets_.end()) return known->second;
  target_t target{.path = path == options_.path ? path : checked_path(path), .vertex = {}};
  tracer_vertex_options_t settings = TRACER_VERTEX_OPTIONS_INIT;
  settings.wait_ns = options_.drop ? 0 : kWaitStep.count();
  tracer_vertex_t* vertex = nullptr;
  node_.check(tracer_vertex_open(node_.get(), node_.mounted(path).c_str(), &settings, &vertex));
  target.vertex.reset(vertex);
  return targets_.emplace(path, std::move(target)).first->second;
}

void publisher_t::await_audience(target_t& target) {
  const std::uint64_t wanted = options_.wait_for.value_or(0);
  if (wanted == 0 || target.used) return;
  const shutdown_on_stop_t interruptible(node_.get());
  const tracer_status_t status =
      tracer_wait_subscribers(target.vertex.get(), wanted, TRACER_FOREVER);
  if (stop_reason() == stop_t::signal) throw interrupted_t();
  if (stop_reason() == stop_t::deadline) {
    throw failure_t(exit_t::timed_out, fmt::format("timed out waiting for {} subscriber{} to {}",
                                                   wanted, wanted == 1 ? "" : "s", target.path));
  }
  node_.check(status);
  target.used = true;
}

void publisher_t::publish(target_t& target, std::string_view payload) {
  if (!target.used) {
    target.used = true;
    const bool kept = options_.hold || node_.is_remote();
    if (!kept && !said_nobody_ && tracer_wait_subscribers(target.vertex.get(), 1, 0) < 0) {
      said_nobody_ = true;
      say(
          fmt::format("nobody is subscribed to {}; --wait-for 1 waits for a subscriber, and --hold "
                      "keeps the last value for later ones",
                      target.path));
    }
  }
  tracer_status_t status = tracer_publish(target.vertex.get(), payload.data(), payload.size());
  if (status != TRACER_OK) [[unlikely]] {
    if (status == TRACER_TIMEOUT) status = retry_publish(target, payload);
    if (status == TRACER_TOO_LARGE) throw bad_data_t(node_.last_error());
    node_.check(status);
    if (status == TRACER_LAGGED) ++dropped_;
  }
  // A node that refuses this path is found out now, and not at the end of a long stream.
  if (++published_ == 1 && node_.is_remote() && !options_.drop) flush();
}

tracer_status_t publisher_t::retry_publish(target_t& target, std::string_view payload) {
  const instant_t began = now() - kWaitStep;
  bool named = false;
  tracer_status_t status = TRACER_TIMEOUT;
  while (status == TRACER_TIMEOUT) {
    if (now() >= give_up_time(began)) give_up();
    if (!named && now() - began >= kPatience) {
      named = true;
      say(fmt::format("held up for 2 s: {}; still waiting (--drop would not)", node_.last_error()));
    }
    status = tracer_publish(target.vertex.get(), payload.data(), payload.size());
  }
  return status;
}

void publisher_t::check_in() {
  if (!node_.is_remote() || now() < next_check_in_) return;
  next_check_in_ = now() + std::chrono::seconds(1);
  const tracer_status_t status = tracer_flush(node_.get(), 0);
  if (status == TRACER_LINK_DOWN) {
    note_broken_link();
  } else if (status != TRACER_TIMEOUT) {
    node_.check(status);
  }
}

void publisher_t::flush() {
  const instant_t began = now();
  bool named = false;
  while (flushed_ != published_) {
    const instant_t step_end = std::min(now() + kPatience, give_up_time(began));
    const tracer_status_t status = tracer_flush(node_.get(), timeout_until(step_end));
    if (status == TRACER_TIMEOUT) {
      if (options_.drop || now() >= give_up_time(began)) give_up();
      if (!std::exchange(named, true)) {
        say(fmt::format("held up for 2 s: {}; still waiting (-W sets a limit)",
                        node_.last_error()));
      }
    } else if (status == TRACER_CLOSED) {
      return;  // a stop shut the node down, and closing it flushes
    } else if (status != TRACER_LINK_DOWN || !note_broken_link()) {
      flushed_ = published_;
      if (status != TRACER_LINK_DOWN) node_.check(status);
    }
  }
}

exit_t publisher_t::finish() {
  if (node_.get() == nullptr) return exit_t::lost;
  flush();
  if (node_.close() < 0 && flushed_ != published_)
    throw failure_t(exit_t::lost, node_.last_error());
  if (dropped_ != 0) {
    say(fmt::format("a subscriber had no room for {} of {} values; without --drop they would wait",
                    dropped_, published_));
  }
  return dropped_ != 0 || !broken_link_.empty() ? exit_t::lost : exit_t::done;
}

/// A wait ends at the deadline. What is in hand at a signal, or at the deadline, gets the grace.
instant_t publisher_t::give_up_time(instant_t began) const noexcept {
  const auto with_grace = [](instant_t time) { return time == kNever ? kNever : time + kGrace; };
  const instant_t deadline = options_.deadline;
  return std::min(with_grace(signalled_at()),
                  began < deadline ? std::max(deadline, began + kWaitStep) : with_grace(deadline));
}

void publisher_t::give_up() {
  const std::string cause = node_.last_error();
  node_.abandon();
  const bool timed_out = now() >= options_.deadline;
  throw failure_t(
      timed_out ? exit_t::timed_out : exit_t::lost,
      fmt::format("{} with values undelivered: {}", timed_out ? "timed out" : "gave up", cause));
}

/// Reports the link that the last call named. False if that is no news.
bool publisher_t::note_broken_link() {
  const std::string cause = node_.last_error();
  if (cause == broken_link_) return false;
  broken_link_ = cause;
  say("values may be lost: " + cause);
  return true;
}

}  // namespace tr::tools::pub
