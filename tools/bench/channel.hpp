// The control channel between the conductor and one side of a trial: a JSON object per line.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "socket.hpp"

namespace tr::bench {

class channel_t {
 public:
  explicit channel_t(socket_t socket) : socket_(std::move(socket)) {}

  void send(const nlohmann::json& message) const;

  /// Waits for a message. Throws if the other end has gone.
  nlohmann::json receive() const;

  const socket_t& socket() const { return socket_; }

 private:
  socket_t socket_;
};

}  // namespace tr::bench
