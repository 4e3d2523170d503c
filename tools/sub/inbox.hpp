#pragma once

#include <poll.h>
#include <tracer.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <deque>
#include <span>
#include <string>
#include <vector>

#include "common/node.hpp"
#include "sub/options.hpp"

namespace tr::tools::sub {

/// The tool's subscriptions, read as one. They are pulled, so a paused stdout never blocks the
/// node's I/O thread. A stop must shut the node down.
class inbox_t {
 public:
  static constexpr std::size_t kBatch = 512;

  inbox_t(const node_t& node, const options_t& options);
  inbox_t(const inbox_t&) = delete;
  inbox_t& operator=(const inbox_t&) = delete;
  ~inbox_t() { release(); }

  /// Waits until every subscription is in force. False when the tool is to stop.
  bool wait_live();

  /// Up to `most` samples, valid until the next call; none if none came by `deadline`.
  std::span<const tracer_sample_t> take(std::size_t most, instant_t deadline);

  /// Whether the node has shut down, and all that it had queued was taken.
  [[nodiscard]] bool drained() const noexcept { return drained_; }

  /// Whether values were missed after the last one that was taken.
  [[nodiscard]] bool lost_at_end() const noexcept;

  /// Fails the tool if a peer refused a subscription.
  void check_accepted() const;

 private:
  struct subscription_t {
    explicit subscription_t(std::string where) : path(std::move(where)) {}
    subscription_t(const subscription_t&) = delete;
    subscription_t& operator=(const subscription_t&) = delete;
    ~subscription_t() { tracer_unsubscribe(handle); }

    std::string path;
    tracer_sub_t* handle = nullptr;
    std::atomic<bool> live = false;
    std::atomic<bool> lagged = false;
    std::atomic<tracer_status_t> refusal = TRACER_OK;
  };

  static void on_state(void* subscription, tracer_status_t state);
  tracer_status_t take_from(subscription_t& subscription, std::size_t most, std::int64_t timeout);
  void take_in_turn(std::size_t most);
  void release() noexcept;

  const node_t& node_;
  std::deque<subscription_t> subscriptions_;
  std::vector<pollfd> fds_;
  std::size_t turn_ = 0;
  std::array<tracer_sample_t, kBatch> samples_{};
  std::size_t taken_ = 0;
  bool drained_ = false;
};

}  // namespace tr::tools::sub
