#include "node/mqtt/bridge.hpp"

#include <sys/random.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>

#include "common/report.hpp"
#include "common/stop.hpp"
#include "common/text.hpp"
#include "node/server.hpp"

namespace tr::tools::node::mqtt {
namespace {

using namespace std::chrono_literals;

constexpr const char* kStatusPath = "/net/mqtt";
constexpr std::size_t kWindow = 256;
constexpr std::size_t kWindowBytes = std::size_t{1} << 20;
constexpr int kMostHangUps = 4;
constexpr duration_t kFirstPause = 50ms;
constexpr duration_t kLongestPause = 2s;

std::string made_up_client_id() {
  std::uint64_t number = 0;
  if (getentropy(&number, sizeof number) != 0) fail_with_errno("cannot make a client id");
  return fmt::format("tracer{:016x}", number);
}

std::string setting_or_environment(const std::string& setting, const char* variable) {
  const char* value = std::getenv(variable);
  return setting.empty() && value != nullptr ? value : setting;
}

/// Names where this bridge's values come from, as "PLACE-RUN". PLACE survives a restart. Bridges
/// that hear nothing but the same domain share both, so that they cannot feed each other.
std::string origin_of(const config_t& config) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  std::string place = fmt::format("{} {} {} {}", host.data(), getuid(),
                                  setting_or_environment("", "TRACER_RUNTIME_DIR"),
                                  setting_or_environment(config.domain, "TRACER_DOMAIN"));
  std::string run;
  std::getline(std::ifstream("/proc/sys/kernel/random/boot_id"), run);
  for (const link_t& link : mounts_of(config)) place += link.url;
  if (!config.listeners.empty() || !config.links.empty()) run += made_up_client_id();
  const std::hash<std::string> hash;
  return fmt::format("{:x}-{:x}", hash(place), hash(run));
}

}  // namespace

bridge_t::bridge_t(tracer_node_t* node, const config_t& config, const settings_t& settings)
    : settings_(settings),
      identity_{settings.client_id.empty() ? made_up_client_id() : settings.client_id,
                settings.password()},
      origin_(origin_of(config)),
      outbox_(settings.backlog),
      local_end_(node, config, settings, outbox_) {
  tracer_vertex_t* status = nullptr;
  check_at(settings.where, tracer_vertex_open(node, kStatusPath, nullptr, &status));
  status_.reset(status);
}

void bridge_t::run() {
  duration_t pause = kFirstPause;
  do {
    const instant_t dialled = now();
    client_t client(settings_, identity_, *this);
    converse(client);
    part_with(client);
    // A broker that accepts and then hangs up is not dialled in a tight loop.
    pause = now() - dialled > 2 * kLongestPause ? kFirstPause : std::min(2 * pause, kLongestPause);
  } while (wait_for({}, now() + pause));
  local_end_.finish();
  next_report_ = {};
  report();
}

void bridge_t::converse(client_t& client) {
  client_ = &client;
  while (client.fault().empty() && stop_reason() == stop_t::none) exchange(client, now() + 1s);
  if (!client.fault().empty()) return;
  local_end_.finish();
  const instant_t deadline = now() + kGrace;
  while (client.fault().empty() && outbox_.counts().backlog != 0 && now() < deadline) {
    exchange(client, deadline);
  }
  if (client.fault().empty()) client.say_goodbye();
}

void bridge_t::exchange(client_t& client, instant_t deadline) {
  fill_window(client);
  const std::size_t unsent = in_flight_.size();
  client.send();
  if (!client.fault().empty()) return;
  // At QoS 0 sending is all there is to wait for.
  if (in_flight_.size() < unsent) deadline = {};
  std::array<pollfd, 3> fds{{client.awaited(),
                             {local_end_.signal_fd(), POLLIN, 0},
                             {stop_reason() == stop_t::none ? stop_descriptor() : -1, POLLIN, 0}}};
  poll(fds.data(), fds.size(), static_cast<int>((timeout_until(deadline) + 999'999) / 1'000'000));
  if (fds[1].revents != 0) local_end_.clear_signal();
  client.serve();
  report();
}

void bridge_t::fill_window(client_t& client) {
  const std::size_t window = hang_ups_ == 0 ? kWindow : 1;
  while (is_connected_ && in_flight_.size() < window && in_flight_bytes_ < kWindowBytes) {
    std::optional<outbox_t::message_t> message = outbox_.take();
    if (!message) return;
    const std::string& topic = message->topic->first;
    const auto comes_back = [&](const in_route_t& route) { return overlap(route.filter, topic); };
    const bool is_marked = settings_.is_v5 && std::ranges::any_of(settings_.in, comes_back);
    try {
      const int id = client.publish(topic, message->payload, message->retain,
                                    is_marked ? origin_.c_str() : nullptr);
      in_flight_bytes_ += message->payload.size();
      in_flight_.push_back({id, std::move(*message)});
    } catch (const bad_data_t& fault) {
      refuse("to", topic, fault.what());
      outbox_.settle(std::move(*message));
    }
  }
}

void bridge_t::part_with(const client_t& client) {
  client_ = nullptr;
  // Hanging up is how some brokers refuse a message, which must not block the rest for ever.
  if (client.has_hung_up() && !in_flight_.empty() && ++hang_ups_ >= kMostHangUps) {
    on_delivered(in_flight_.front().id, "the broker hangs up on it each time");
  }
  for (; !in_flight_.empty(); in_flight_.pop_back()) {
    outbox_.put_back(std::move(in_flight_.back().message));
  }
  in_flight_bytes_ = 0;
  subscribing_.clear();
  outbox_.broker_left();
  const bool was_up = is_connected_.exchange(false);
  if (stop_reason() != stop_t::none) return;
  ++redials_;
  if (client.fault() != last_fault_) {
    last_fault_ = client.fault();
    say(fmt::format("{} {}: {}; redialling", was_up ? "lost" : "cannot reach", settings_.url,
                    last_fault_));
    next_report_ = {};
  }
  report();
}

void bridge_t::on_connected(bool has_session) {
  for (const in_route_t& route : settings_.in) {
    subscribing_[client_->subscribe(route.filter, !was_connected_)] = &route;
  }
  outbox_.broker_came(has_session);
  is_connected_ = was_connected_ = true;
  last_fault_.clear();
  next_report_ = {};
  if (subscribing_.empty()) say("connected to " + settings_.url);
}

void bridge_t::on_subscribed(int id, std::string_view refusal) {
  const auto pending = subscribing_.extract(id);
  if (!pending) return;
  if (!refusal.empty()) {
    say(fmt::format("{} refused the subscription to {}: {}", settings_.url,
                    pending.mapped()->filter, refusal));
  }
  if (subscribing_.empty()) say("connected to " + settings_.url);
}

void bridge_t::on_delivered(int id, std::string_view refusal) {
  const auto found = std::ranges::find(in_flight_, id, &in_flight_t::id);
  if (found == in_flight_.end()) return;
  hang_ups_ = 0;
  if (refusal.empty()) {
    ++sent_;
  } else {
    refuse("to", found->message.topic->first, refusal);
  }
  in_flight_bytes_ -= found->message.payload.size();
  outbox_.settle(std::move(found->message));
  in_flight_.erase(found);
}

void bridge_t::on_message(const char* topic, std::string_view payload, bool is_retained,
                          std::string_view origin) {
  // The broker keeps this connection's messages from it, but not those that it has retained.
  const std::string_view place(origin_.data(), origin_.find('-') + 1);
  if (origin == origin_ || (is_retained && origin.starts_with(place))) return;
  try {
    local_end_.publish(topic, payload);
    ++received_;
  } catch (const bad_data_t& fault) {
    refuse("from", topic, fault.what());
  }
}

void bridge_t::refuse(const char* direction, std::string_view topic, std::string_view cause) {
  ++refused_;
  if (!unsaid_refusal_.empty()) return;
  unsaid_refusal_ =
      fmt::format("a message {} the topic {} was refused: {}", direction, excerpt(topic), cause);
}

/// At most once a second: says what went wrong, and shows the state to tracer-ls and the console.
void bridge_t::report() {
  if (now() < next_report_) return;
  next_report_ = now() + 1s;
  try {
    local_end_.check_remote_writes();
  } catch (const bad_data_t& fault) {
    ++refused_;
    say(fmt::format("a message from the broker did not arrive: {}", fault.what()));
  }
  const bridge_counts_t total = counts();
  if (!unsaid_refusal_.empty()) {
    say(fmt::format("{} ({} in all)", std::exchange(unsaid_refusal_, ""), total.refused));
  }
  if (total.lost != std::exchange(lost_said_, total.lost)) {
    say(fmt::format("the backlog for {} is full; {} values lost in all", settings_.url,
                    total.lost));
  }
  const std::string status =
      fmt::format("{}; sent {}, received {}, backlog {}, lost {}, refused {}",
                  total.is_connected ? "up" : "down: " + last_fault_, total.sent, total.received,
                  total.backlog, total.lost, total.refused);
  tracer_assign(status_.get(), status.data(), status.size());
}

bridge_counts_t bridge_t::counts() const {
  const outbox_t::counts_t queued = outbox_.counts();
  return {is_connected_,
          sent_,
          received_,
          queued.backlog,
          queued.backlog_bytes,
          queued.dropped + local_end_.lost(),
          refused_,
          redials_};
}

}  // namespace tr::tools::node::mqtt
