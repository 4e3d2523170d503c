#include "socket.hpp"

#include <fmt/format.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <memory>
#include <system_error>

namespace tr::bench {
namespace {

constexpr int on = 1;

int attach(int fd, const sockaddr* address, socklen_t len, bool listens) {
  if (!listens) return connect(fd, address, len);
  return bind(fd, address, len) < 0 ? -1 : listen(fd, SOMAXCONN);
}

}  // namespace

long check_errno(long result, const std::string& what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

socket_t socket_t::open_tcp(const std::string& host, const std::string& port, bool listens) {
  const auto what =
      fmt::format("cannot {} {} port {}", listens ? "listen on" : "reach", host, port);
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host.c_str(), port.c_str(), &hints, &found)) {
    throw std::runtime_error(fmt::format("{}: {}", what, gai_strerror(error)));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);
  int error = 0;
  for (const addrinfo* at = found; at != nullptr; at = at->ai_next) {
    socket_t made(socket(at->ai_family, SOCK_STREAM, 0));
    setsockopt(made.fd_, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    setsockopt(made.fd_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);  // accepted sockets inherit it
    if (attach(made.fd_, at->ai_addr, at->ai_addrlen, listens) == 0) return made;
    error = errno;
  }
  throw std::system_error(error, std::generic_category(), what);
}

socket_t socket_t::open_unix(const std::string& path, bool listens) {
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  if (path.size() >= sizeof address.sun_path) throw std::runtime_error(path + " is too long");
  path.copy(address.sun_path, path.size());
  socket_t made(check_errno(socket(AF_UNIX, SOCK_STREAM, 0), "socket"));
  check_errno(attach(made.fd_, reinterpret_cast<sockaddr*>(&address), sizeof address, listens),
              path);
  return made;
}

socket_t socket_t::listen_tcp(const std::string& host, const std::string& port) {
  return open_tcp(host, port, true);
}
socket_t socket_t::dial_tcp(const std::string& host, const std::string& port) {
  return open_tcp(host, port, false);
}
socket_t socket_t::listen_unix(const std::string& path) { return open_unix(path, true); }
socket_t socket_t::dial_unix(const std::string& path) { return open_unix(path, false); }

std::pair<socket_t, socket_t> socket_t::pair() {
  int fds[2];
  check_errno(socketpair(AF_UNIX, SOCK_STREAM, 0, fds), "socketpair");
  return {socket_t(fds[0]), socket_t(fds[1])};
}

socket_t socket_t::accept() const {
  return socket_t(check_errno(accept4(fd_, nullptr, nullptr, SOCK_CLOEXEC), "accept"));
}

void socket_t::write(const void* data, std::size_t len) const {
  for (std::size_t done = 0; done < len;) {
    const auto sent = send(fd_, static_cast<const char*>(data) + done, len - done, MSG_NOSIGNAL);
    done += static_cast<std::size_t>(check_errno(sent, "send"));
  }
}

std::pair<std::string, std::string> socket_t::local_address() const {
  sockaddr_storage storage{};
  socklen_t len = sizeof storage;
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  check_errno(getsockname(fd_, address, &len), "getsockname");
  char host[NI_MAXHOST];
  char port[NI_MAXSERV];
  if (const int error = getnameinfo(address, len, host, sizeof host, port, sizeof port,
                                    NI_NUMERICHOST | NI_NUMERICSERV)) {
    throw std::runtime_error(gai_strerror(error));
  }
  return {host, port};
}

}  // namespace tr::bench
