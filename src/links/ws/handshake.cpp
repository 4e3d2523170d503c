#include "links/ws/handshake.hpp"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "links/text.hpp"
#include "links/ws/lws.hpp"

namespace tr::links::ws {
namespace {

// libwebsockets 4.1 adopts no socket as a client, so it is given an address to dial: an abstract
// one that the kernel picks, which it writes as "+@name".
os::descriptor_t listen_once(os::message_t& address) noexcept {
  os::descriptor_t listener = os::open_stream_socket(AF_UNIX);
  sockaddr_un name{.sun_family = AF_UNIX, .sun_path = {}};
  socklen_t size = sizeof name;
  auto* generic = reinterpret_cast<sockaddr*>(&name);
  if (!listener || bind(listener.get(), generic, sizeof name.sun_family) != 0 ||
      listen(listener.get(), 1) != 0 || getsockname(listener.get(), generic, &size) != 0) {
    return {};
  }
  address.format("+@%s", &name.sun_path[1]);
  return listener;
}

os::descriptor_t accept_own(const os::descriptor_t& listener) noexcept {
  os::descriptor_t accepted = os::descriptor_t::open(
      [&] { return accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK); });
  if (!accepted) return {};
  ucred peer{};
  socklen_t size = sizeof peer;
  getsockopt(accepted.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
  errno = EACCES;
  return peer.pid == getpid() ? std::move(accepted) : os::descriptor_t();
}

}  // namespace

handshake_t::~handshake_t() {
  const std::lock_guard lock(engine_t::mutex);
  hang_up();
}

int handshake_t::start(const char* host, const char* path, buffer_t& request) noexcept {
  os::message_t address;
  const os::descriptor_t listener = listen_once(address);
  if (!listener) return errno;
  lws_client_connect_info settings{};
  settings.address = address.text();
  settings.host = host;
  settings.path = path;
  settings.ssl_connection = LCCSCF_HTTP_NO_FOLLOW_REDIRECT;

  const std::lock_guard lock(engine_t::mutex);
  settings.context = engine_t::context();
  attach(library.lws_client_connect_via_info(&settings));
  if (!socket) return EMFILE;
  server_end_ = accept_own(listener);
  if (!server_end_) return errno;
  run();
  // The link keeps the deadline.
  if (socket) library.lws_set_timeout(socket, NO_PENDING_TIMEOUT, 0);
  if (!read_output(server_end_.get(), request)) return ENOMEM;
  return request.empty() ? EPROTO : 0;
}

bool handshake_t::finish(std::string_view head) noexcept {
  // libwebsockets would take blanks at the end of a line for part of its value.
  std::array<char, kMaxHeadBytes + 2> tidy;
  char* end = tidy.data();
  while (!head.empty()) {
    const std::string_view line = trim(take_until(head, "\n"));
    if (line.size() + 2 > static_cast<std::size_t>(tidy.end() - end)) break;
    end = std::ranges::copy(std::string_view("\r\n"), std::ranges::copy(line, end).out).out;
  }
  fault.format("it could not be read");
  const std::lock_guard lock(engine_t::mutex);
  send(server_end_.get(), tidy.data(), static_cast<std::size_t>(end - tidy.data()), MSG_NOSIGNAL);
  run();
  hang_up();
  return is_granted_;
}

int handshake_t::on_event(int reason, const char* text) noexcept {
  is_done = true;
  is_granted_ = reason == LWS_CALLBACK_CLIENT_ESTABLISHED;
  if (reason == LWS_CALLBACK_CLIENT_CONNECTION_ERROR && text) fault.format("%.100s", text);
  return 0;
}

}  // namespace tr::links::ws
