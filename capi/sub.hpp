#pragma once

#include "support.hpp"

namespace tr::capi {
class pull_sub_t;
}

/// A subscription of the application's.
struct tracer_sub : public tr::net::subscription_t {
  tracer_sub(tr::capi::node_t& node, sample_fn fn, void* ctx, std::uint8_t bits = 0) noexcept
      : subscription_t(fn, ctx, bits), node(tr::capi::node_ref_t::retain(&node)) {}

  [[nodiscard]] virtual tr::capi::pull_sub_t* as_pull() noexcept { return nullptr; }
  /// The application's `ctx`.
  [[nodiscard]] virtual void* user_ctx() const noexcept { return ctx; }

  void on_state(tr::status_t state) noexcept override {
    if (state_fn) state_fn(user_ctx(), tr::capi::to_c(state));
  }
  /// Runs the release hook, once, however many threads find that the last callback has ended.
  void on_ended() noexcept override;
  void reclaim() noexcept override;
  [[nodiscard]] std::size_t backlog_limit() const noexcept override { return backlog_bytes; }

  // These two fit in the base's padding.
  bool runs_user_code = false;
  std::atomic<bool> ended{false};
  tr::capi::node_ref_t node;
  void (*release_fn)(void* ctx) = nullptr;
  void (*state_fn)(void* ctx, tracer_status_t state) = nullptr;
  std::size_t backlog_bytes = 0;

 protected:
  ~tracer_sub() = default;

  template <class Sub>
  static void destroy_as(Sub* sub) noexcept {
    const tr::capi::node_ref_t last = std::move(sub->node);
    tr::mem::destroy(last->source(), sub);
  }
};
