// ZeroMQ: an XPUB that never drops, feeding SUBs; round trips use PAIR, on one connection.
#include <fmt/format.h>
#include <zmq.h>

#include <algorithm>

#include "arm.hpp"

namespace tr::bench {
namespace {

void check(int result) {
  if (result < 0) [[unlikely]] {
    fail(fmt::format("ZeroMQ: {}", zmq_strerror(zmq_errno())));
  }
}

void set(void* socket, int option, int value) {
  check(zmq_setsockopt(socket, option, &value, sizeof value));
}

class zeromq_t : public endpoint_t {
 public:
  explicit zeromq_t(const setup_t& setup)
      : receivers_(setup.receivers), row_(setup.row), context_(zmq_ctx_new()) {
    zmq_msg_init(&message_);
    if (row_.work == work_t::round_trip) {
      out_ = in_.emplace_back(open(setup, ZMQ_PAIR, setup.listens));
      return;
    }
    if (setup.sends) out_ = open(setup, ZMQ_XPUB, true);
    while (in_.size() < receivers_.size()) in_.push_back(open(setup, ZMQ_SUB, false));
  }

  ~zeromq_t() override {
    zmq_msg_close(&message_);
    for (void* socket : sockets_) zmq_close(socket);
    zmq_ctx_term(context_);
  }

  std::string address() override { return address_; }

  void wait_ready() override {
    if (out_ == nullptr || row_.work == work_t::round_trip) return;
    for (std::size_t i = 0; i < row_.subscribers; ++i) check(zmq_msg_recv(&message_, out_, 0));
  }

  void send(source_t& source, std::size_t count) override {
    void* const out = out_;
    const std::size_t size = source.size();
    if (row_.loaned) {
      // Uncopied: in a round trip, the buffer has been sent before it is reused.
      for (std::size_t i = 0; i < count; ++i) check(zmq_send_const(out, source.next(), size, 0));
    } else {
      for (std::size_t i = 0; i < count; ++i) check(zmq_send(out, source.next(), size, 0));
    }
    if (row_.transport != transport_t::inproc) return;
    for (std::size_t subscriber = 0; subscriber < in_.size(); ++subscriber) {
      for (std::size_t i = 0; i < count; ++i) receive(subscriber);
    }
  }

  void pull() override {
    for (std::size_t subscriber = 0; subscriber < in_.size(); ++subscriber) receive(subscriber);
  }

 private:
  void* open(const setup_t& setup, int type, bool binds) {
    void* socket = sockets_.emplace_back(zmq_socket(context_, type));
    const bool inproc = row_.transport == transport_t::inproc;
    const int per_mebibyte = static_cast<int>((1U << 20) / (setup.size + 1));
    const int high_water = inproc ? 0 : setup.size > 4096 ? std::max(per_mebibyte, 16) : 10000;
    set(socket, ZMQ_SNDHWM, high_water);
    set(socket, ZMQ_RCVHWM, high_water);
    set(socket, ZMQ_LINGER, 0);
    set(socket, ZMQ_BACKLOG, 1024);
    set(socket, ZMQ_IPV6, (setup.listens ? setup.url_host() : setup.address).contains('[') ? 1 : 0);
    if (type == ZMQ_SUB) check(zmq_setsockopt(socket, ZMQ_SUBSCRIBE, "", 0));
    if (type == ZMQ_XPUB) {
      set(socket, ZMQ_XPUB_NODROP, 1);
      set(socket, ZMQ_XPUB_VERBOSE, 1);
    }
    if (!binds) {
      check(zmq_connect(socket, (inproc ? address_ : setup.address).c_str()));
      return socket;
    }
    const std::string wanted = inproc ? "inproc://bench"
                               : row_.transport == transport_t::tcp
                                   ? fmt::format("tcp://{}:*", setup.url_host())
                                   : fmt::format("ipc://{}/zeromq", setup.directory);
    check(zmq_bind(socket, wanted.c_str()));
    char bound[256];
    std::size_t len = sizeof bound;
    check(zmq_getsockopt(socket, ZMQ_LAST_ENDPOINT, bound, &len));
    address_ = bound;
    return socket;
  }

  void receive(std::size_t subscriber) {
    check(zmq_msg_recv(&message_, in_[subscriber], 0));
    receivers_[subscriber].accept(zmq_msg_data(&message_), zmq_msg_size(&message_));
  }

  std::span<receiver_t> receivers_;
  const row_t& row_;
  void* context_;
  std::vector<void*> sockets_;
  void* out_ = nullptr;
  std::vector<void*> in_;
  zmq_msg_t message_{};
  std::string address_;
};

bool runs(const row_t& row) {
  if (row.transport == transport_t::link) return false;
  return row.transport != transport_t::inproc || (row.work == work_t::publish && !row.loaned);
}

[[maybe_unused]] const bool added =
    add_arms({{.name = "zeromq", .runs = runs, .open = open_as<zeromq_t>, .pulls = true}});

}  // namespace
}  // namespace tr::bench
