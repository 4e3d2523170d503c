#pragma once

#include "links/ws/engine.hpp"
#include "os/descriptor.hpp"
#include "os/error.hpp"

namespace tr::links::ws {

/// libwebsockets as a client: it writes the request for a WebSocket, and judges the answer. An
/// `engine_t` must be open.
class handshake_t final : conversation_t {
 public:
  handshake_t() = default;
  ~handshake_t();

  /// Fills `request`. Returns an errno.
  [[nodiscard]] int start(const char* host, const char* path, buffer_t& request) noexcept;
  /// Whether a head with status 101 grants it. Otherwise `fault` says why not.
  [[nodiscard]] bool finish(std::string_view head) noexcept;

  os::message_t fault;

 private:
  int on_event(int reason, const char* text) noexcept override;

  os::descriptor_t server_end_;
  bool is_granted_ = false;
};

}  // namespace tr::links::ws
