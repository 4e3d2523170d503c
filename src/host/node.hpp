#pragma once

#include <tracer/net/node_base.hpp>

#include "host/beacons.hpp"
#include "links/endpoint.hpp"
#include "os/signal_board.hpp"

namespace tr::host {

struct node_config_t {
  std::array<char, wire::kMaxSegmentBytes + 1> name{};  ///< empty for the default
  net::limits_t limits;
  bool driven = false;
  os::spin_policy_t::mode_t spin = os::spin_policy_t::mode_t::adaptive;
  hook_t<int, const char*> log;
  std::uint32_t max_peers = 4096;
  std::int64_t handshake_timeout = 5 * os::kSecond;
  std::int64_t request_timeout = 5 * os::kSecond;
};

/// How long joining and subscribing wait for a peer that does not answer.
inline constexpr std::int64_t kPatience = 240 * os::kMillisecond;

/// A node as assembled on Linux: the core, a loop for its links, and a place to wait. Calls that
/// fail name the cause.
class node_t final : public net::node_base_t, public mem::list_node_t<>, os::watch_t {
 public:
  using channel_t = os::signal_board_t::channel_t;
  static constexpr channel_t kGeneral = os::signal_board_t::kGeneral;

  [[nodiscard]] static node_t* open(mem::block_source_t& source,
                                    const node_config_t& config) noexcept;
  node_t(mem::block_source_t& source, const node_config_t& config) noexcept;

  [[nodiscard]] const node_config_t& config() const noexcept { return config_; }
  [[nodiscard]] bool may_spin() const noexcept {
    return config_.spin != os::spin_policy_t::mode_t::never;
  }
  [[nodiscard]] os::signal_board_t& signals() noexcept { return signals_; }

  /// The failure of a call on a node that is not open.
  [[nodiscard]] status_t refuse() const noexcept;

  void shut_down() noexcept;
  /// Consumes the caller's reference.
  [[nodiscard]] status_t close() noexcept;
  /// Lit at shutdown.
  [[nodiscard]] beacons_t& beacons() noexcept { return beacons_; }

  [[nodiscard]] status_t join(const char* domain) noexcept;
  [[nodiscard]] status_t listen(bytes_t mount, const char* url) noexcept;
  [[nodiscard]] status_t connect(bytes_t mount, const char* url) noexcept;
  [[nodiscard]] status_t unmount(bytes_t mount) noexcept;
  [[nodiscard]] static status_t no_link_at(bytes_t mount) noexcept;
  [[nodiscard]] status_t wait_link(bytes_t mount, std::int64_t deadline) noexcept;
  /// Calls `use` with the endpoint at `mount`, which cannot close meanwhile. It must not wait.
  template <class Use>
  [[nodiscard]] status_t with_endpoint(bytes_t mount, Use use) noexcept {
    const std::lock_guard lock(links_mutex_);
    links::endpoint_t* endpoint = find_endpoint(mount);
    return endpoint ? use(*endpoint) : no_link_at(mount);
  }
  [[nodiscard]] status_t explain_link_down(const net::peer_t& peer) noexcept;
  [[nodiscard]] status_t flush(std::int64_t deadline) noexcept;

  [[nodiscard]] result_t<int> poll_fd() noexcept;
  [[nodiscard]] status_t poll(std::int64_t deadline) noexcept;

  /// Waits until `ready()`, which is asked again after each notification on `channel`. Otherwise
  /// it is closed, would_block, or timeout; only the last is left for the caller to explain.
  template <class Ready>
  [[nodiscard]] status_t wait(channel_t channel, std::int64_t deadline, Ready ready) noexcept {
    if (ready()) return status_t::ok;
    bool is_ready = false;
    const auto ask = [&] { is_ready = ready(); };
    using ask_t = decltype(ask);
    const hook_t<> hook{[](void* ctx) { (*static_cast<ask_t*>(ctx))(); },
                        const_cast<void*>(static_cast<const void*>(&ask))};
    return block(channel, deadline, hook, is_ready);
  }

  /// Whether this is the thread that serves the links, which must not wait for them.
  [[nodiscard]] bool would_wait_for_itself() noexcept;
  [[nodiscard]] static status_t refuse_to_wait() noexcept;

  /// Subscriptions that run the application's code. While there are any, a blocked caller leaves
  /// receiving to the I/O thread, so that no callback runs inside an unrelated call.
  std::atomic<std::size_t> callback_count{0};

 private:
  /// Finishes a close that was asked for inside a callback.
  struct late_close_t final : graph::retirable_t {
    explicit late_close_t(node_t& node) noexcept : node(node) {}
    void reclaim() noexcept override { (void)node.close(); }
    node_t& node;
  };

  friend class fork_guard_t;

  void on_room() noexcept;
  void schedule(net::instant_t when) noexcept;
  void on_timer() noexcept override;
  void after_round() noexcept;
  void after_turn() noexcept;
  void reclaim() noexcept override;
  [[nodiscard]] status_t finish_close() noexcept;

  [[nodiscard]] status_t block(channel_t channel, std::int64_t deadline, hook_t<> ask,
                               const bool& is_ready) noexcept;
  [[nodiscard]] bool is_closer() const noexcept { return closer_.load() == pthread_self(); }
  [[nodiscard]] bool may_lead() const noexcept;
  void stop_leading() noexcept;

  [[nodiscard]] status_t start_io() noexcept;
  template <class Open>
  [[nodiscard]] status_t add_endpoint(bytes_t mount, net::peer_t::kind_t kind, net::rights_t rights,
                                      Open open) noexcept;
  [[nodiscard]] links::endpoint_t* find_endpoint(bytes_t mount) noexcept;
  void close_all(mem::list_t<links::endpoint_t>& endpoints) noexcept;
  void close_endpoints() noexcept;

  node_config_t config_;
  os::driver_t driver_;
  os::signal_board_t signals_{driver_};
  links::context_t context_;

  os::mutex_t links_mutex_;
  mem::list_t<links::endpoint_t> endpoints_;
  mem::list_t<links::endpoint_t> leaving_;
  mem::vector_t<std::byte> scratch_;
  beacons_t beacons_{source()};
  std::atomic<bool> domain_scanned_{false};

  std::atomic<pthread_t> driving_thread_{};
  std::atomic<pthread_t> closer_{};
  std::atomic<pthread_t> closes_after_turn_{};
  late_close_t late_close_{*this};
};

using node_ref_t = mem::ref_t<node_t>;

}  // namespace tr::host
