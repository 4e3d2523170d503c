#include "links/stream/acceptor.hpp"

#include <netinet/in.h>
#include <sys/epoll.h>

namespace tr::links {

int acceptor_t::bind(address_t& address, bool only_own_family) noexcept {
  os::descriptor_t socket = os::open_stream_socket(address.family());
  if (!socket) return errno;
  const int yes = 1;
  const int only = only_own_family ? 1 : 0;
  setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  if (address.family() == AF_INET6) {
    setsockopt(socket.get(), IPPROTO_IPV6, IPV6_V6ONLY, &only, sizeof only);
  }
  if (::bind(socket.get(), address.get(), address.size) != 0 ||
      listen(socket.get(), SOMAXCONN) != 0 ||
      getsockname(socket.get(), address.get(), &address.size) != 0) {
    return errno;
  }
  socket_ = std::move(socket);
  return 0;
}

void acceptor_t::start(context_t& context, hook_t<os::descriptor_t&> on_accepted) noexcept {
  if (!socket_) return;
  context_ = &context;
  on_accepted_ = on_accepted;
  context.loop.schedule(*this, 0);
}

void acceptor_t::close() noexcept {
  if (context_) {
    context_->loop.cancel(*this);
    context_->loop.remove(socket_.get());
  }
  socket_ = {};
}

void acceptor_t::on_timer() noexcept {
  if (!context_->loop.add(socket_.get(), *this, EPOLLIN)) rest(errno);
}

void acceptor_t::on_ready(std::uint32_t /*events*/) noexcept {
  constexpr int kPerRound = 64;
  for (int accepted = 0; accepted < kPerRound && socket_; ++accepted) {
    os::descriptor_t client = os::descriptor_t::open(
        [&] { return accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK); });
    if (!client) {
      // The error comes even when nobody is waiting, so only a first one counts.
      const int error = accepted == 0 ? errno : 0;
      if (error == EMFILE || error == ENFILE) on_exhausted();
      if (error == EMFILE || error == ENFILE || error == ENOBUFS || error == ENOMEM) rest(error);
      return;
    }
    resting_ = false;
    on_accepted_(client);
  }
}

// Clients wait in the kernel's queue meanwhile.
void acceptor_t::rest(int error) noexcept {
  constexpr std::int64_t kRest = 100 * os::kMillisecond;
  context_->loop.remove(socket_.get());
  context_->loop.schedule(*this, context_->loop.round_start() + kRest);
  if (std::exchange(resting_, true)) return;
  context_->log(level_t::warning, "cannot accept connections for now: %s",
                os::describe_errno(error));
}

}  // namespace tr::links
