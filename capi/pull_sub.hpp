#pragma once

#include <tracer/graph/backlog.hpp>

#include "sub.hpp"

namespace tr::capi {

/// A subscription whose samples queue until the application takes them.
class pull_sub_t final : public tracer_sub {
 public:
  pull_sub_t(node_t& node, const tracer_sub_options_t& options, void* user_ctx) noexcept;

  [[nodiscard]] status_t take(std::span<tracer_sample_t> out, std::size_t& taken,
                              std::int64_t timeout) noexcept;
  [[nodiscard]] result_t<int> fd() noexcept;
  /// Drops what is queued, so that nobody waits for a subscriber that has gone.
  void discard() noexcept;

  [[nodiscard]] pull_sub_t* as_pull() noexcept override { return this; }
  [[nodiscard]] void* user_ctx() const noexcept override { return user_ctx_; }
  [[nodiscard]] bool has_room(std::size_t bytes) noexcept override;
  [[nodiscard]] graph::backlog_t::figures_t queue_figures() noexcept override {
    const mem::guard_scope_t lock(guard_);
    return backlog_.figures();
  }

 private:
  static void on_sample(void* ctx, const graph::sample_t* sample) noexcept;
  std::size_t take_queued(std::span<tracer_sample_t> out, bool will_wait) noexcept;
  void show_readiness() noexcept { readiness_.show(!backlog_.empty()); }
  void destroy() noexcept override { destroy_as(this); }

  void* user_ctx_;
  node_t::channel_t channel_;
  net::busy_guard_t guard_;
  graph::backlog_t backlog_;
  bool has_waiter_ = false;
  [[no_unique_address]] gatherer_t gatherer_;
  [[no_unique_address]] readiness_t readiness_;
};

inline tracer_status_t not_a_pull_subscription() noexcept {
  return to_c(fail(status_t::invalid_argument,
                   "only a subscription made with no callback has samples to take"));
}

}  // namespace tr::capi
