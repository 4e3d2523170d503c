// NNG: a pair of sockets, since its publisher drops what a subscriber has no room for.
#include <fmt/format.h>
#include <nng/nng.h>
#include <nng/protocol/pair0/pair.h>

#include "arm.hpp"
#include "socket.hpp"

namespace tr::bench {
namespace {

constexpr int deepest_queue = 8192;

void check(int result) {
  if (result != 0) [[unlikely]] {
    fail(fmt::format("NNG: {}", nng_strerror(result)));
  }
}

class nng_t : public endpoint_t {
 public:
  explicit nng_t(const setup_t& setup)
      : receivers_(setup.receivers), inproc_(setup.row.transport == transport_t::inproc) {
    if (!setup.listens && !inproc_) {
      in_ = out_ = open(setup);
      check(nng_dial(out_, setup.address.c_str(), nullptr, 0));
      return;
    }
    address_ = inproc_ ? "inproc://bench"
               : setup.row.transport == transport_t::domain
                   ? fmt::format("ipc://{}/nng", setup.directory)
                   : fmt::format("{}://{}:{}", setup.row.scheme, setup.url_host(),
                                 socket_t::listen_tcp(setup.host, "0").local_address().second);
    in_ = out_ = open(setup);
    check(nng_listen(out_, address_.c_str(), nullptr, 0));
    if (!inproc_) return;
    in_ = open(setup);
    check(nng_dial(in_, address_.c_str(), nullptr, 0));
  }

  ~nng_t() override {
    nng_close(in_);
    if (inproc_) nng_close(out_);
  }

  std::string address() override { return address_; }

  void send(source_t& source, std::size_t count) override {
    for (std::size_t i = 0; i < count; ++i) check(nng_send(out_, source.next(), source.size(), 0));
    for (std::size_t i = 0; inproc_ && i < count; ++i) pull();
  }

  std::size_t batch() const override { return inproc_ ? 0 : 64; }

  void pull() override {
    nng_msg* message;
    check(nng_recvmsg(in_, &message, 0));
    receivers_.front().accept(nng_msg_body(message), nng_msg_len(message));
    nng_msg_free(message);
  }

 private:
  static nng_socket open(const setup_t& setup) {
    nng_socket socket;
    check(nng_pair0_open(&socket));
    const int depth = setup.size >= 65536 ? 16 : deepest_queue;
    check(nng_socket_set_int(socket, NNG_OPT_SENDBUF, depth));
    check(nng_socket_set_int(socket, NNG_OPT_RECVBUF, depth));
    check(nng_socket_set_size(socket, NNG_OPT_RECVMAXSZ, 0));
    return socket;
  }

  std::span<receiver_t> receivers_;
  bool inproc_;
  nng_socket in_{};
  nng_socket out_{};
  std::string address_;
};

bool runs(const row_t& row) {
  if (row.loaned || row.subscribers != 1 || row.transport == transport_t::link) return false;
  return row.transport != transport_t::inproc || row.work == work_t::publish;
}

[[maybe_unused]] const bool added =
    add_arms({{.name = "nng", .runs = runs, .open = open_as<nng_t>, .pulls = true}});

}  // namespace
}  // namespace tr::bench
