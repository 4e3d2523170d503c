#include "common/node.hpp"

#include <array>
#include <utility>

#include "common/stop.hpp"

namespace tr::tools {
namespace {

constexpr std::string_view kRemoteMount = "/net/remote";
constexpr const char* kListenerMount = "/net/listener";
constexpr duration_t kDialTime = std::chrono::seconds(5);

tracer_node_t* volatile abandoned = nullptr;  // still reachable, so not a leak

bool asks_for_any_port(std::string_view url) {
  url = url.substr(0, url.find('?'));
  return url.ends_with(":0") || url.ends_with(":0/");
}

}  // namespace

void log_warnings(void* /*ctx*/, int level, const char* message) {
  if (level == TRACER_LOG_WARNING) say(message);
}

exit_t exit_for(tracer_status_t failure) noexcept {
  const bool mistyped = failure == TRACER_INVALID_ARGUMENT || failure == TRACER_INVALID_PATH;
  return mistyped ? exit_t::usage : exit_t::failure;
}

node_t::node_t(place_t place, instant_t deadline) : place_(std::move(place)) {
  tracer_node_options_t options = TRACER_NODE_OPTIONS_INIT;
  options.log = log_warnings;
  check(tracer_node_open(&options, &node_));
  try {
    reach(deadline);
  } catch (...) {
    close();
    throw;
  }
  stop_at(deadline);
}

void node_t::reach(instant_t deadline) {
  if (place_.kind == place_t::kind_t::domain) {
    check(tracer_join(node_, place_.name.empty() ? nullptr : place_.name.c_str()));
  } else if (is_remote()) {
    const std::string mount(kRemoteMount);
    check(tracer_connect(node_, mount.c_str(), place_.name.c_str()));
    const shutdown_on_stop_t interruptible(node_);
    const instant_t give_up = deadline == kNever ? now() + kDialTime : deadline;
    const tracer_status_t status = tracer_wait_link(node_, mount.c_str(), timeout_until(give_up));
    if (stop_reason() == stop_t::signal) throw interrupted_t();
    check(status);
  }
}

void node_t::serve() {
  if (place_.kind != place_t::kind_t::listen) return;
  const tracer_status_t status = tracer_listen(node_, kListenerMount, place_.name.c_str());
  if (status == TRACER_CLOSED) return;  // the tool is stopping
  check(status);
  std::array<char, TRACER_URL_MAX> url{};
  if (asks_for_any_port(place_.name) &&
      tracer_link_url(node_, kListenerMount, url.data(), url.size()) == TRACER_OK) {
    say(fmt::format("listening on {}", url.data()));
  }
}

std::string node_t::mounted(std::string_view path) const {
  return std::string(is_remote() ? kRemoteMount : "").append(path);
}

std::string_view node_t::unmounted(std::string_view path) const noexcept {
  if (!is_remote() || !path.starts_with(kRemoteMount)) return path;
  path.remove_prefix(kRemoteMount.size());
  return path.empty() ? "/" : path;
}

std::string node_t::last_error() const {
  std::string message = tracer_last_error();
  if (const std::size_t at = message.find(kRemoteMount); is_remote() && at != std::string::npos) {
    const bool has_path = message[at + kRemoteMount.size()] == '/';
    message.replace(at, kRemoteMount.size(), has_path ? "" : place_.name);
  }
  return message;
}

void node_t::check(tracer_status_t status) const {
  if (status < 0) throw failure_t(exit_for(status), last_error());
}

tracer_status_t node_t::close() noexcept {
  return tracer_node_close(std::exchange(node_, nullptr));
}

void node_t::abandon() noexcept { abandoned = std::exchange(node_, nullptr); }

}  // namespace tr::tools
