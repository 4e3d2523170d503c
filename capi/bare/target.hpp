#pragma once

#include <tracer/net/node_base.hpp>

#include "deferred_call.hpp"
#include "tracer_firmware.h"

// All that the portable part of the C API takes from firmware, under the names that
// `linux/target.hpp` gives it. There is one thread, which serves the links, so nothing waits.
namespace tr::capi {

/// Messages would take more flash than the graph does, so a failure is known by its status alone.
inline constexpr bool kHasMessages = false;
inline constinit status_t last_failure = status_t::ok;

template <class... Args>
[[gnu::always_inline]] inline status_t fail(status_t status, const char* /*pattern*/,
                                            const Args&... /*arguments*/) noexcept {
  return last_failure = status;
}
inline status_t out_of_memory() noexcept { return fail(status_t::backpressure, ""); }
inline const char* last_error() noexcept {
  const char* name = failed(last_failure) ? status_name(last_failure) : nullptr;
  return name ? name : "";
}

[[nodiscard]] net::instant_t now() noexcept;
[[nodiscard]] inline net::instant_t deadline_after(std::int64_t timeout) noexcept {
  if (timeout == 0) return 0;
  return timeout < 0 || timeout > net::kNever / 2 ? net::kNever : now() + timeout;
}
inline constexpr std::int64_t kPatience = 0;

/// The key in a path that TRACER_DEFINE_PATH made, if it is one.
[[nodiscard]] inline std::optional<bytes_t> encoded_key(const char* path) noexcept {
  if (path[0] != TRACER_ENCODED_) return std::nullopt;
  return as_bytes(path + 1);
}

[[nodiscard]] mem::block_source_t& usual_source() noexcept;

inline constexpr net::limits_t kUsualLimits{
    .max_frame = 256, .backlog = 320, .node_backlog = 512, .max_per_peer = 4, .max_vertices = 32};

class node_t final : public net::node_base_t {
 public:
  struct channel_t {};
  static constexpr channel_t kGeneral{};
  struct signals_t {
    static channel_t next_channel() noexcept { return {}; }
    static void notify(channel_t /*channel*/) noexcept {}
  };
  struct uncounted_t {
    static void fetch_add(int /*count*/) noexcept {}
    static void fetch_sub(int /*count*/) noexcept {}
  };
  struct settings_t {
    std::int64_t request_timeout = 5000 * net::kMillisecond;
  };

  node_t(mem::block_source_t& source, const net::limits_t& limits, settings_t config) noexcept;

  [[nodiscard]] const settings_t& config() const noexcept { return config_; }
  [[nodiscard]] static signals_t signals() noexcept { return {}; }
  static constexpr uncounted_t callback_count{};

  [[nodiscard]] static status_t refuse() noexcept { return fail(status_t::closed, ""); }
  [[nodiscard]] static constexpr bool would_wait_for_itself() noexcept { return true; }
  [[nodiscard]] static constexpr bool may_spin() noexcept { return false; }
  [[nodiscard]] static status_t refuse_to_wait() noexcept {
    return fail(status_t::would_block, "");
  }
  [[nodiscard]] static status_t explain_link_down(const net::peer_t& /*peer*/) noexcept {
    return fail(status_t::link_down, "");
  }

  template <class Ready>
  [[nodiscard]] status_t wait(channel_t /*channel*/, net::instant_t deadline,
                              Ready ready) noexcept {
    if (ready()) return status_t::ok;
    if (!is_open()) return refuse();
    return deadline == 0 ? status_t::timeout : refuse_to_wait();
  }

  /// Does whatever is due. With nothing to do it is a timeout, whatever the deadline.
  [[nodiscard]] status_t poll(net::instant_t deadline) noexcept;
  [[nodiscard]] status_t flush(net::instant_t deadline) noexcept;
  void shut_down() noexcept;
  /// Consumes the caller's reference.
  [[nodiscard]] status_t close() noexcept;

 private:
  void schedule(net::instant_t when) noexcept;
  void finish_close() noexcept;
  void reclaim() noexcept override;

  settings_t config_;
  [[no_unique_address]] mem::guard_t guard_;
  net::instant_t due_ = net::kNever;
  deferred_call_t<node_t, &node_t::finish_close> closing_;
};

[[nodiscard]] node_t* open_node(mem::block_source_t& source, const tracer_node_options_t& options,
                                net::limits_t limits) noexcept;

struct gatherer_t {
  static void pause() noexcept {}
  static void note_offer() noexcept {}
  static void note_take(std::size_t /*found*/, std::size_t /*taken*/) noexcept {}
};

struct readiness_t {
  static void show(bool /*is_ready*/) noexcept {}
};

}  // namespace tr::capi
