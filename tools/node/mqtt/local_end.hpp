#pragma once

#include <tracer.h>

#include <atomic>
#include <cstdint>
#include <exception>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <thread>
#include <unordered_map>
#include <vector>

#include "node/config.hpp"
#include "node/mqtt/echoes.hpp"
#include "node/mqtt/outbox.hpp"

namespace tr::tools::node::mqtt {

using vertex_ptr_t = std::unique_ptr<tracer_vertex_t, decltype(&tracer_vertex_close)>;

/// The bridge's end in the node. A thread of its own fills the outbox from the subscriptions, so
/// that publishers are not held up while the broker is being dialled.
class local_end_t {
 public:
  local_end_t(tracer_node_t* node, const config_t& config, const settings_t& settings,
              outbox_t& outbox);
  local_end_t(const local_end_t&) = delete;
  local_end_t& operator=(const local_end_t&) = delete;
  ~local_end_t();

  /// Readable once the outbox has stopped being empty, until `clear_signal`.
  [[nodiscard]] int signal_fd() const noexcept { return signal_fd_; }
  void clear_signal() const noexcept;

  /// Publishes a message from the broker. Throws bad_data_t if it has no place here.
  void publish(const char* topic, std::string_view payload);

  /// Throws bad_data_t if a node under a mount has refused a message since the last call.
  void check_remote_writes();

  /// Shuts the node down, and moves what the subscriptions still hold to the outbox.
  void stop_taking() noexcept;
  /// The same, and then throws whatever ended the thread early.
  void finish();

  /// Values that the subscriptions had no room for.
  [[nodiscard]] std::uint64_t lost() const noexcept { return lost_; }

 private:
  struct source_t {
    const out_route_t* route;
    std::unique_ptr<tracer_sub_t, decltype(&tracer_unsubscribe)> subscription;
  };
  struct target_t {
    vertex_ptr_t vertex;
    std::string path;
    bool is_remote;
    std::size_t echoes;  // how many of the subscriptions hear it
  };

  void subscribe(const out_route_t& route);
  void take_until_shut_down();
  void forward(const out_route_t& route, std::span<const tracer_sample_t> samples);
  target_t open_target(const char* topic);
  [[nodiscard]] const link_t* mount_above(std::string_view path) const noexcept;

  tracer_node_t* node_;
  const settings_t& settings_;
  std::vector<link_t> mounts_;
  std::size_t max_targets_;
  outbox_t& outbox_;
  echoes_t echoes_;
  std::vector<source_t> sources_;
  std::unordered_map<std::string, target_t> targets_;  // by topic
  bool has_remote_writes_ = false;
  std::atomic<std::uint64_t> lost_ = 0;
  int signal_fd_ = -1;
  std::exception_ptr thrown_;
  std::jthread thread_;
};

}  // namespace tr::tools::node::mqtt
