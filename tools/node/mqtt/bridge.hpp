#pragma once

#include <tracer.h>

#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <string>

#include "common/time.hpp"
#include "node/config.hpp"
#include "node/mqtt/client.hpp"
#include "node/mqtt/local_end.hpp"
#include "node/mqtt/outbox.hpp"

namespace tr::tools::node::mqtt {

struct bridge_counts_t {
  bool is_connected;
  std::uint64_t sent;
  std::uint64_t received;
  std::uint64_t backlog;
  std::uint64_t backlog_bytes;
  std::uint64_t lost;     // for want of room
  std::uint64_t refused;  // by the broker, or by this node
  std::uint64_t redials;
};

/// Carries values between a node and a broker, at least once each way.
class bridge_t final : client_t::listener_t {
 public:
  /// Subscribes in the node. Values queue until `run`.
  bridge_t(tracer_node_t* node, const config_t& config, const settings_t& settings);

  /// Connects, and reconnects, until the tool is to stop. Then it shuts the node down and sends
  /// what is left, for a grace. Call it on the main thread.
  void run();

  /// Call it before closing the node, unless `run` has returned.
  void stop_taking() noexcept { local_end_.stop_taking(); }

  /// Threads: any.
  [[nodiscard]] bridge_counts_t counts() const;

 private:
  struct in_flight_t {
    int id;
    outbox_t::message_t message;
  };

  void converse(client_t& client);
  void exchange(client_t& client, instant_t deadline);
  void fill_window(client_t& client);
  void part_with(const client_t& client);
  void report();
  void refuse(const char* direction, std::string_view topic, std::string_view cause);

  void on_connected(bool has_session) override;
  void on_subscribed(int id, std::string_view refusal) override;
  void on_delivered(int id, std::string_view refusal) override;
  void on_message(const char* topic, std::string_view payload, bool is_retained,
                  std::string_view origin) override;

  const settings_t& settings_;
  identity_t identity_;
  std::string origin_;
  outbox_t outbox_;
  local_end_t local_end_;
  vertex_ptr_t status_{nullptr, tracer_vertex_close};

  client_t* client_ = nullptr;
  std::deque<in_flight_t> in_flight_;
  std::size_t in_flight_bytes_ = 0;
  int hang_ups_ = 0;  // in a row, with a message in flight and none acknowledged
  std::map<int, const in_route_t*> subscribing_;
  bool was_connected_ = false;
  std::string last_fault_;
  std::string unsaid_refusal_;
  std::uint64_t lost_said_ = 0;
  instant_t next_report_;

  std::atomic<bool> is_connected_ = false;
  std::atomic<std::uint64_t> sent_ = 0;
  std::atomic<std::uint64_t> received_ = 0;
  std::atomic<std::uint64_t> refused_ = 0;
  std::atomic<std::uint64_t> redials_ = 0;
};

}  // namespace tr::tools::node::mqtt
