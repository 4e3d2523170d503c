#include "can/bus.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "links/can/socket.hpp"

namespace tr::test::can {
namespace {

std::atomic<bus_t*> current = nullptr;

}  // namespace

bus_t::bus_t() : thread_([this] { run(); }) { current = this; }

bus_t::~bus_t() {
  current = nullptr;
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  thread_.join();
  for (const int port : ports_) close(port);
}

// A number is claimed for the whole machine, where other copies of this program may be running.
std::string bus_t::url(const std::string& options) {
  return "can://sim" + std::to_string(getpid()) + "?" + options;
}

int bus_t::plug_in() {
  const std::lock_guard lock(mutex_);
  std::array<int, 2> ends{};
  if (!is_up_ ||
      socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends.data()) != 0) {
    return -1;
  }
  const int room = 16 << 10;
  setsockopt(ends[0], SOL_SOCKET, SO_SNDBUF, &room, sizeof room);
  ports_.push_back(ends[1]);
  return ends[0];
}

void bus_t::run() {
  for (std::vector<pollfd> ready;; poll(ready.data(), ready.size(), 2)) {
    const std::lock_guard lock(mutex_);
    if (is_stopping_) return;
    ready.clear();
    for (std::size_t index = ports_.size(); index-- != 0 && !is_jammed_;) {
      const int port = ports_[index];
      std::array<links::can::arrival_t, links::can::kBatch> arrivals;
      const int count = links::can::receive_packets(port, arrivals);
      for (int at = 0; at < count; ++at) carry(arrivals[at].packet, port);
      if (count == -ENETDOWN) {
        close(port);
        std::erase(ports_, port);
      } else {
        ready.push_back({port, POLLIN, 0});
      }
    }
  }
}

void bus_t::carry(const packet_t& packet, int from) {
  if (loses_ && loses_(packet)) return;
  if (from >= 0) heard_.push_back(packet);
  carried_.notify_all();
  for (const int port : ports_) {
    while (port != from && links::can::send_packets(port, {&packet, 1}, false) == -EAGAIN) {
      pollfd writable{port, POLLOUT, 0};
      if (poll(&writable, 1, 1000) == 0) break;
    }
  }
}

void bus_t::send(const packet_t& packet) {
  const std::lock_guard lock(mutex_);
  carry(packet, -1);
}

packet_t bus_t::next() {
  std::unique_lock lock(mutex_);
  const bool has_come = carried_.wait_for(lock, kDeadline, [&] { return !heard_.empty(); });
  const packet_t packet = has_come ? heard_.front() : packet_t();
  if (has_come) heard_.pop_front();
  lock.unlock();
  assert_true(has_come);
  return packet;
}

bool bus_t::has_packet() {
  const std::lock_guard lock(mutex_);
  return !heard_.empty();
}

void bus_t::lose(std::function<bool(const packet_t&)> loses) {
  const std::lock_guard lock(mutex_);
  loses_ = std::move(loses);
}

void bus_t::jam(bool is_jammed) {
  const std::lock_guard lock(mutex_);
  is_jammed_ = is_jammed;
}

void bus_t::set_up(bool is_up) {
  const std::lock_guard lock(mutex_);
  is_up_ = is_up;
  for (const int port : ports_) {
    if (!is_up) shutdown(port, SHUT_RDWR);
  }
}

tracer_node_options_t log_t::options() {
  tracer_node_options_t options = TRACER_NODE_OPTIONS_INIT;
  options.log_ctx = this;
  options.log = [](void* ctx, int /*level*/, const char* message) {
    auto& self = *static_cast<log_t*>(ctx);
    const std::lock_guard lock(self.mutex_);
    self.text_.append(message).push_back('\n');
    self.grew_.notify_all();
  };
  return options;
}

void log_t::expect(const std::string& words) {
  std::unique_lock lock(mutex_);
  if (grew_.wait_for(lock, kDeadline, [&] { return text_.contains(words); })) return;
  const std::string failure = "the log lacks \"" + words + "\":\n" + text_;
  lock.unlock();
  fail_with(failure);
}

}  // namespace tr::test::can

tr::os::descriptor_t tr::links::can::open_socket(const settings_t& /*settings*/,
                                                 os::message_t& fault) noexcept {
  test::can::bus_t* bus = test::can::current;
  const int end = bus ? bus->plug_in() : -1;
  if (end < 0) fault.format("the interface is down");
  return os::descriptor_t::open([&] { return end; });
}
