#include <cinttypes>
#include <tracer/net/flush.hpp>

#include "host/node.hpp"
#include "os/cancel.hpp"

// How a node's callers block, and how the application drives it.
namespace tr::host {
namespace {

using verdict_t = net::flush_t::verdict_t;

status_t explain(const net::failure_t& failure) noexcept {
  if (!failure.path) return os::out_of_memory();
  const char* path = failure.path->text();
  if (failure.status == status_t::link_down) {
    return os::fail(failure.status,
                    "a link to %s failed with values on their way; some may not have arrived",
                    path);
  }
  if (failure.count == 0) return os::fail(failure.status, "out of memory for a member of %s", path);
  const char* hint = "";
  if (failure.status == status_t::not_found)
    hint = "; nothing there has opened or subscribed to it";
  if (failure.status == status_t::denied) hint = "; that node does not allow writing";
  return os::fail(failure.status, "%s refused a write: %s (%" PRIu64 " failed in all)%s", path,
                  status_name(failure.status), failure.count, hint);
}

status_t explain(const verdict_t& verdict) noexcept {
  switch (verdict.kind) {
    case verdict_t::kind_t::done:
      return status_t::ok;
    case verdict_t::kind_t::behind:
      return os::fail(status_t::timeout, "%s has not yet received everything", verdict.who->text());
    case verdict_t::kind_t::silent:
      return os::fail(verdict.final ? status_t::link_down : status_t::timeout,
                      "the member %s has never answered; is it stopped?", verdict.who->text());
    case verdict_t::kind_t::failed:
      break;
  }
  return explain(verdict.failure);
}

}  // namespace

bool node_t::would_wait_for_itself() noexcept {
  return driver_.loop().is_in_round() || (driving_thread_.load() == pthread_self() && !is_closer());
}

status_t node_t::refuse_to_wait() noexcept {
  return os::fail(status_t::would_block,
                  "this call would wait for the thread that made it, which serves the links");
}

bool node_t::may_lead() const noexcept {
  if (!driver_.is_open()) return false;
  if (is_closer()) return true;
  if (config_.driven) return driving_thread_.load() == pthread_t{};
  return callback_count.load() == 0;
}

void node_t::stop_leading() noexcept {
  const bool others_wait = signals_.has_sleepers();
  driver_.stop_leading(!others_wait && callback_count.load() == 0);
  // With no I/O thread, one of the others must take over.
  if (!driver_.has_thread()) signals_.notify(os::kAllChannels);
}

status_t node_t::block(channel_t channel, std::int64_t deadline, hook_t<> ask,
                       const bool& is_ready) noexcept {
  const auto is_over = [&] { return !is_open() && !is_closer(); };
  const auto has_expired = [&] { return deadline != os::kNever && os::now() >= deadline; };
  const auto is_cancelled = [&] { return os::is_cancelled() && !is_closer(); };
  const auto done = [&] {
    ask();
    return is_ready || is_over() || has_expired() || is_cancelled();
  };
  if (is_over()) return refuse();
  if (deadline == 0) return status_t::timeout;
  if (would_wait_for_itself()) return refuse_to_wait();

  const node_ref_t alive = node_ref_t::retain(this);
  const os::cancel_t::waiter_t waiter(signals_, channel);
  const auto leads = [&] { return may_lead(); };
  os::handover_t& handover = os::handover_t::of_this_thread();
  bool finished = may_spin() && signals_.spin_unless(channel, handover.begin_wait(), done);
  bool has_received = false;
  while (!finished) {
    const auto try_lead = [&] { return leads() && driver_.try_lead(); };
    bool leading = try_lead();
    if (!leading) {
      // Tried again once armed, so that a leader leaving just then is sure to wake this thread.
      finished = signals_.sleep_unless(channel, deadline, [&] {
        leading = try_lead();
        return leading || done();
      });
    }
    if (!leading) continue;
    do {
      finished = signals_.lead_unless(channel, deadline, done, leads);
    } while (!finished && leads());
    has_received = finished && !signals_.was_notified_by_thread();
    stop_leading();
  }
  handover.end_wait(is_ready && !has_received && signals_.was_notified_by_thread());
  if (is_ready) return status_t::ok;
  if (is_over()) return refuse();
  return is_cancelled() ? os::fail(status_t::timeout, "the wait was cancelled") : status_t::timeout;
}

status_t node_t::flush(std::int64_t deadline) noexcept {
  net::flush_t flush(router_);
  verdict_t verdict;
  status_t status = status_t::timeout;
  for (bool polling = false; status == status_t::timeout;) {
    const std::int64_t until =
        polling ? std::min(deadline, os::now() + os::kMillisecond) : deadline;
    status = wait(kGeneral, until, [&] {
      verdict = flush.poll();
      return verdict.final || verdict.needs_polling != polling;
    });
    if (!failed(status) && !verdict.final) {
      polling = verdict.needs_polling;
      status = status_t::timeout;
    } else if (until == deadline || (os::is_cancelled() && !is_closer())) {
      break;
    }
  }
  return failed(status) && status != status_t::timeout ? status : explain(verdict);
}

result_t<int> node_t::poll_fd() noexcept {
  if (!config_.driven) {
    return std::unexpected(
        os::fail(status_t::invalid_argument, "the node was not opened with TRACER_NODE_DRIVEN"));
  }
  if (!driver_.is_open()) {
    const std::lock_guard lock(links_mutex_);
    if (const status_t status = start_io(); failed(status)) return std::unexpected(status);
  }
  return driver_.loop().fd();
}

status_t node_t::poll(std::int64_t deadline) noexcept {
  if (const result_t<int> fd = poll_fd(); !fd) return fd.error();
  if (driver_.loop().is_in_round()) {
    return os::fail(status_t::would_block, "tracer_node_poll was called from inside itself");
  }
  if (driving_thread_.exchange(pthread_self()) == pthread_t{}) signals_.notify(os::kAllChannels);
  while (!driver_.try_lead()) {
    if (os::now() >= deadline) return os::fail(status_t::timeout, "another thread is polling");
    os::pause();
  }
  bool worked = false;
  do {
    worked = is_open() && driver_.lead_round(deadline);
  } while (!worked && is_open() && os::now() < deadline);
  driver_.stop_leading(false);
  if (!is_open()) signals_.notify(os::kAllChannels);
  if (worked) return status_t::ok;
  return is_open() ? os::fail(status_t::timeout, "there was no work") : refuse();
}

}  // namespace tr::host
