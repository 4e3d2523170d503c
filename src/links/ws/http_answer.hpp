#pragma once

#include "links/http.hpp"
#include "links/ws/engine.hpp"

namespace tr::links::ws {

/// What libwebsockets read in a request. The texts last for the call that is given it.
struct request_t {
  http_request_t line;
  std::string_view host;
  std::string_view origin;
  bool wants_websocket;
};

/// Decides the answer to one request.
class responder_t {
 public:
  /// A WebSocket is granted unless this responds. Anything else is otherwise answered 404.
  virtual void on_request(const request_t& request, http_response_t& response) noexcept = 0;

 protected:
  ~responder_t() = default;
};

/// Has libwebsockets read a whole head and fill `answer`, which may stay empty if the request is
/// malformed. Returns whether it grants a WebSocket; a failure is an errno. An `engine_t` is open.
[[nodiscard]] std::expected<bool, int> answer_http(std::string_view head, responder_t& responder,
                                                   buffer_t& answer) noexcept;

}  // namespace tr::links::ws
