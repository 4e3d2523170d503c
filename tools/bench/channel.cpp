#include "channel.hpp"

#include <sys/socket.h>

#include <stdexcept>

namespace tr::bench {

void channel_t::send(const nlohmann::json& message) const {
  const auto line = message.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
  socket_.write(line.data(), line.size());
}

// Takes no more than one line from the socket, so that poll still sees the next.
nlohmann::json channel_t::receive() const {
  std::string line;
  for (char chunk[4096]; !line.ends_with('\n');) {
    if (line.size() > sizeof chunk) throw std::runtime_error("the other end is not tracer-bench");
    const auto seen = recv(socket_.fd(), chunk, sizeof chunk, MSG_PEEK);
    if (seen <= 0) throw std::runtime_error("a process of the trial went away");
    const std::string_view text(chunk, static_cast<std::size_t>(seen));
    const std::size_t len = std::min(text.find('\n'), text.size() - 1) + 1;
    check_errno(recv(socket_.fd(), chunk, len, 0), "recv");
    line.append(chunk, len);
  }
  return nlohmann::json::parse(line);
}

}  // namespace tr::bench
