#pragma once

#include "os/driver.hpp"
#include "os/futex.hpp"
#include "os/handover.hpp"
#include "os/threads.hpp"

namespace tr::os {

/// Where a node's blocked callers wait. Each waits on a channel, one bit of a futex's mask, so that
/// a change wakes few of them and a shutdown wakes all with one call and no lock.
class signal_board_t {
 public:
  using channel_t = std::uint32_t;
  static constexpr channel_t kGeneral = 1;

  explicit signal_board_t(driver_t& driver) noexcept : driver_(driver) {}

  /// A channel other than the general one, shared with few others.
  [[nodiscard]] channel_t next_channel() noexcept {
    return channel_t{2} << (channels_given_.fetch_add(1, std::memory_order_relaxed) % 31);
  }

  /// Call after making a change that a waiter may want. Safe in a signal handler.
  void notify(channel_t channels) noexcept {
    const std::uint64_t mask = channels | (std::uint64_t{channels} << kLeaderShift);
    const std::uint64_t woken = armed_.fetch_and(~mask) & mask;
    const bool by_thread = !driver_.loop().is_in_round();
    notified_by_thread_.store(by_thread, std::memory_order_relaxed);
    handover_t::of_this_thread().note_giving();
    if (const auto waiters = static_cast<channel_t>(woken)) {
      sequence_.fetch_add(1);
      if (has_sleepers()) futex_wake(sequence_, INT_MAX, waiters);
    }
    if ((woken >> kLeaderShift) != 0 && by_thread) driver_.loop().kick();
  }

  /// Whether the last notification came from one of the application's threads, and not a link.
  [[nodiscard]] bool was_notified_by_thread() const noexcept {
    return notified_by_thread_.load(std::memory_order_relaxed);
  }

  /// Spins until `end`, asking `done` after each notification. False if the time ran out.
  template <class Done>
  bool spin_unless(channel_t channel, std::int64_t end, Done done) noexcept {
    for (bool has_time = end != 0; has_time;) {
      const std::uint32_t sequence = sequence_.load();
      armed_.fetch_or(channel);
      if (done()) return true;
      do {
        relax();
        has_time = now() < end;
      } while (has_time && sequence_.load() == sequence);
      if (done()) return true;
    }
    return false;
  }

  /// Sleeps until a notification or `deadline`, unless `done` says that there is no need.
  template <class Done>
  bool sleep_unless(channel_t channel, std::int64_t deadline, Done done) noexcept {
    const std::uint32_t sequence = sequence_.load();
    sleepers_.fetch_add(1);
    armed_.fetch_or(channel);
    const bool finished = done();
    if (!finished) futex_wait(sequence_, sequence, deadline, channel);
    sleepers_.fetch_sub(1);
    return finished;
  }

  /// The same for the loop's leader, which runs rounds meanwhile, as long as it `may_lead`.
  template <class Done, class MayLead>
  bool lead_unless(channel_t channel, std::int64_t deadline, Done done, MayLead may_lead) noexcept {
    const std::uint64_t bit = std::uint64_t{channel} << kLeaderShift;
    armed_.fetch_or(bit);
    const auto is_armed = [&] { return (armed_.load() & bit) != 0; };
    const bool finished = done();
    while (!finished && is_armed() && may_lead()) {
      driver_.lead_round(deadline);
      if (deadline != kNever && is_armed() && now() >= deadline) break;
    }
    if (is_armed()) armed_.fetch_and(~bit);
    return finished || done();
  }

  [[nodiscard]] bool has_sleepers() const noexcept { return sleepers_.load() != 0; }

 private:
  static constexpr unsigned kLeaderShift = 32;

  driver_t& driver_;
  std::atomic<std::uint64_t> armed_{0};  ///< waiters' channels, and above them the leader's
  std::atomic<std::uint32_t> sequence_{0};
  std::atomic<std::uint32_t> sleepers_{0};
  std::atomic<std::uint32_t> channels_given_{0};
  std::atomic<bool> notified_by_thread_{false};
};

}  // namespace tr::os
