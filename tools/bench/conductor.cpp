#include "conductor.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <list>

#include "rows.hpp"

namespace tr::bench {
namespace {

using nlohmann::json;

constexpr double patience_seconds = 20;  // beyond a pass's own time
constexpr int exit_patience_ms = 200;    // Zenoh can take seconds to close

class scratch_directory_t {
 public:
  scratch_directory_t() : path_(std::filesystem::temp_directory_path() / "tracer-bench-XXXXXX") {
    check_errno(mkdtemp(path_.data()) == nullptr ? -1 : 0, path_);
  }
  scratch_directory_t(const scratch_directory_t&) = delete;
  ~scratch_directory_t() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

/// A process playing one side. It dies with this object, and with this process.
class child_t {
 public:
  child_t(socket_t to_conductor, const place_t& place) {
    std::fflush(nullptr);
    pid_ = static_cast<pid_t>(check_errno(fork(), "fork"));
    if (pid_ != 0) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(STDERR_FILENO, STDOUT_FILENO);  // a library's chatter stays out of the table
    play_side(channel_t(std::move(to_conductor)), place);
  }
  child_t(const child_t&) = delete;
  ~child_t() {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

 private:
  pid_t pid_;
};

/// Passes each side's messages to the other until all have reported.
std::vector<json> relay(const std::vector<channel_t>& sides, double timeout_seconds) {
  std::vector<pollfd> waiting;
  waiting.reserve(sides.size());
  for (const channel_t& side : sides) waiting.push_back({side.socket().fd(), POLLIN, 0});
  std::vector<json> reports;
  while (reports.size() < sides.size()) {
    const int ready = poll(waiting.data(), waiting.size(), static_cast<int>(timeout_seconds * 1e3));
    if (check_errno(ready, "poll") == 0) {
      throw std::runtime_error(
          fmt::format("stuck for {:.0f} s: a value or a link never came", timeout_seconds));
    }
    for (std::size_t i = 0; i < sides.size(); ++i) {
      if (waiting[i].revents == 0) continue;
      const json message = sides[i].receive();
      if (message.contains("error")) throw std::runtime_error(message["error"].get<std::string>());
      if (message.contains("report")) {
        reports.push_back(message["report"]);
        waiting[i].fd = -1;
      } else {
        sides.at(1 - i).send(message);
      }
    }
  }
  return reports;
}

measurement_t combine(std::vector<json> reports) {
  if (!reports.front().at("leads")) std::ranges::reverse(reports);
  measurement_t result;
  for (const json& report : reports) {
    result.time = report.value("time", result.time);
    if (report.contains("p99")) result.p99 = report["p99"];
    if (report.contains("cpu")) result.cpu.push_back(report["cpu"]);
    result.blocks.push_back(report.at("blocks"));
  }
  return result;
}

}  // namespace

measurement_t run_trial(const trial_t& trial, const std::optional<host_port_t>& server) {
  const scratch_directory_t directory;
  std::vector<channel_t> sides;
  std::list<child_t> children;
  const auto start = [&](bool listens) {
    auto [ours, theirs] = socket_t::pair();
    children.emplace_back(std::move(theirs), place_t{listens, "127.0.0.1", directory.path()});
    sides.emplace_back(std::move(ours));
  };
  start(false);
  if (server) {
    sides.emplace_back(socket_t::dial_tcp(server->host, server->port));
  } else if (find_row(trial.row).transport != transport_t::inproc) {
    start(true);
  }
  for (const channel_t& side : sides) side.send(trial);
  const measurement_t result = combine(relay(sides, trial.seconds + patience_seconds));
  for (const channel_t& side : sides) {
    pollfd exited{side.socket().fd(), POLLIN, 0};
    poll(&exited, 1, exit_patience_ms);
  }
  return result;
}

void serve(const host_port_t& address) {
  const socket_t listener = socket_t::listen_tcp(address.host, address.port);
  const auto [host, port] = listener.local_address();
  fmt::print(stderr, "serving on {} port {}\n", host, port);
  std::optional<child_t> child;
  for (;;) {
    socket_t conductor = listener.accept();
    const place_t place{true, conductor.local_address().first, {}};
    child.emplace(std::move(conductor), place);
  }
}

}  // namespace tr::bench
