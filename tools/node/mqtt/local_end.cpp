#include "node/mqtt/local_end.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "common/path.hpp"
#include "common/report.hpp"
#include "common/stop.hpp"
#include "node/server.hpp"

namespace tr::tools::node::mqtt {
namespace {

void report_refusal(void* route, tracer_status_t state) {
  if (state >= 0 || state == TRACER_LINK_DOWN || state == TRACER_CLOSED) return;
  say("the bridge's subscription to " + static_cast<const out_route_t*>(route)->path +
      " was refused: " + tracer_status_name(state));
}

}  // namespace

local_end_t::local_end_t(tracer_node_t* node, const config_t& config, const settings_t& settings,
                         outbox_t& outbox)
    : node_(node),
      settings_(settings),
      mounts_(mounts_of(config)),
      max_targets_(config.limits.max_vertices),
      outbox_(outbox) {
  for (const out_route_t& route : settings.out) subscribe(route);
  signal_fd_ = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  if (signal_fd_ < 0) fail_with_errno("cannot start the bridge");
  thread_ = start_helper_thread([this] {
    try {
      take_until_shut_down();
    } catch (...) {
      thrown_ = std::current_exception();
      request_stop(stop_t::finished);
    }
  });
}

local_end_t::~local_end_t() {
  stop_taking();
  close(signal_fd_);
}

void local_end_t::stop_taking() noexcept {
  if (!thread_.joinable()) return;
  tracer_node_shutdown(node_);
  outbox_.lift_limit();
  thread_.join();
}

void local_end_t::finish() {
  stop_taking();
  if (thrown_) std::rethrow_exception(thrown_);
}

void local_end_t::subscribe(const out_route_t& route) {
  tracer_sub_options_t options = TRACER_SUB_OPTIONS_INIT;
  options.flags = route.retain ? TRACER_SUB_CURRENT : 0;
  options.on_state = report_refusal;
  tracer_sub_t* subscription = nullptr;
  check_at(route.where, tracer_subscribe(node_, route.path.c_str(), &options, nullptr,
                                         const_cast<out_route_t*>(&route), &subscription));
  sources_.push_back({&route, {subscription, tracer_unsubscribe}});
  check_at(route.where, tracer_sub_fd(subscription));
}

void local_end_t::take_until_shut_down() {
  std::vector<pollfd> fds;
  fds.reserve(sources_.size());
  for (const source_t& source : sources_) {
    fds.push_back({tracer_sub_fd(source.subscription.get()), POLLIN, 0});
  }
  std::array<tracer_sample_t, 256> samples{};
  for (std::size_t closed = 0; closed != sources_.size();) {
    closed = 0;
    poll(fds.data(), fds.size(), -1);
    for (const source_t& source : sources_) {
      std::size_t taken = 0;
      const tracer_status_t status =
          tracer_take(source.subscription.get(), samples.data(), samples.size(), &taken, 0);
      if (status == TRACER_CLOSED) ++closed;
      forward(*source.route, {samples.data(), taken});
      tracer_samples_release(samples.data(), taken);
    }
  }
}

void local_end_t::forward(const out_route_t& route, std::span<const tracer_sample_t> samples) {
  for (const tracer_sample_t& sample : samples) {
    const std::string_view path = tracer_sample_path(&sample);
    const std::string_view payload(static_cast<const char*>(sample.data), sample.len);
    const bool is_echo = echoes_.claim(path, payload);
    if (sample.lost != 0) {
      lost_ += sample.lost;
      echoes_.forget();
    }
    if (is_echo) continue;
    if (outbox_.push(route.topic_for(path), route.retain, std::string(payload))) {
      eventfd_write(signal_fd_, 1);
    }
  }
}

void local_end_t::clear_signal() const noexcept {
  eventfd_t count = 0;
  eventfd_read(signal_fd_, &count);
}

const link_t* local_end_t::mount_above(std::string_view path) const noexcept {
  const auto is_above = [&](const link_t& link) { return covers(link.mount, path); };
  const auto found = std::ranges::find_if(mounts_, is_above);
  return found != mounts_.end() ? &*found : nullptr;
}

local_end_t::target_t local_end_t::open_target(const char* topic) {
  for (const in_route_t& route : settings_.in) {
    std::optional<std::string> path = route.path_for(topic);
    if (!path) continue;
    // As with subscriptions, a route does not descend into a mount below its path.
    const link_t* mount = mount_above(*path);
    if (mount != mount_above(route.path))
      throw bad_data_t(*path + " is under the mount " + mount->mount);
    if (targets_.size() >= max_targets_)
      throw bad_data_t("the bridge has max_vertices topics already");
    tracer_vertex_t* vertex = nullptr;
    if (tracer_vertex_open(node_, path->c_str(), nullptr, &vertex) < 0) {
      throw bad_data_t(tracer_last_error());
    }
    while (path->size() > 1 && path->ends_with('/')) path->pop_back();
    const auto hears = [&](const out_route_t& out) {
      return covers(out.path, *path) && mount_above(out.path) == mount;
    };
    const auto echoes = static_cast<std::size_t>(std::ranges::count_if(settings_.out, hears));
    return {{vertex, tracer_vertex_close}, std::move(*path), mount != nullptr, echoes};
  }
  throw bad_data_t("no route covers it; the broker remembers a subscription of this client_id");
}

void local_end_t::publish(const char* topic, std::string_view payload) {
  auto found = targets_.find(topic);
  if (found == targets_.end()) found = targets_.emplace(topic, open_target(topic)).first;
  const target_t& target = found->second;
  outbox_.supersede(found->first);
  if (target.echoes != 0) echoes_.expect(target.path, payload, target.echoes);
  has_remote_writes_ |= target.is_remote;
  // It never waits: a subscriber that is behind is told what it lost, and a broker would not tell.
  const tracer_status_t status =
      tracer_publish(target.vertex.get(), payload.data(), payload.size());
  if (status == TRACER_OK || (status == TRACER_LAGGED && !target.is_remote)) return;
  for (std::size_t each = 0; each < target.echoes; ++each) echoes_.claim(target.path, payload);
  throw bad_data_t(status < 0 ? tracer_last_error()
                              : "the backlog for " + target.path + " is full");
}

void local_end_t::check_remote_writes() {
  if (!has_remote_writes_) return;
  const tracer_status_t status = tracer_flush(node_, 0);
  if (status == TRACER_OK) has_remote_writes_ = false;
  if (status == TRACER_OK || status == TRACER_TIMEOUT || status == TRACER_CLOSED) return;
  echoes_.forget();
  throw bad_data_t(tracer_last_error());
}

}  // namespace tr::tools::node::mqtt
