#pragma once

#include "links/http.hpp"
#include "links/stream/cipher.hpp"

struct lws_context;

namespace tr::links::ws {

inline constexpr std::size_t kMaxHeadBytes = std::size_t{16} << 10;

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

/// libwebsockets, as the reader and answerer of a listener's HTTP requests.
///
/// It is handed each whole head through a socket pair, and run until it has answered. So it has no
/// state between requests, and needs no event loop; and the client's socket, with its deadlines
/// and its TLS, stays with the listener.
class http_engine_t {
 public:
  http_engine_t() = default;
  http_engine_t(const http_engine_t&) = delete;
  http_engine_t& operator=(const http_engine_t&) = delete;
  ~http_engine_t();

  /// Fails naming the cause.
  [[nodiscard]] status_t open() noexcept;

  /// Fills `answer`, which may stay empty if the request is malformed, and returns whether it
  /// grants a WebSocket. A failure is an errno. In a round.
  [[nodiscard]] std::expected<bool, int> answer(std::string_view head, responder_t& responder,
                                                buffer_t& answer) noexcept;

 private:
  lws_context* context_ = nullptr;
  void* exchange_ = nullptr;
};

}  // namespace tr::links::ws
