#include "links/ws/http_engine.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <mutex>

#include "links/text.hpp"
#include "links/ws/lws.hpp"
#include "os/mutex.hpp"

namespace tr::links::ws {
namespace {

constexpr std::size_t kMaxTypeBytes = 255;

const unsigned char* unsigned_text(const char* text) noexcept {
  return reinterpret_cast<const unsigned char*>(text);
}

/// One request, from its head to its answer.
class exchange_t final : public http_response_t {
 public:
  exchange_t(std::string_view head, responder_t& responder, mem::block_source_t& source) noexcept
      : body(source), head_(head), responder_(responder) {}

  /// Returns whether the request was answered, and so is not to be upgraded.
  bool on_request(lws* socket, const char* path, const char* upgrade) noexcept;
  status_t respond(int code, const char* content_type, bytes_t bytes) noexcept override;

  buffer_t body;
  bool is_upgraded = false;
  bool is_over = false;

 private:
  /// Puts a header's value in `texts_`. A head's values always fit, all together.
  std::string_view copy_header(lws_token_indexes header) noexcept;
  const char* copy_query() noexcept;
  void refuse(int code, std::string_view why) noexcept {
    (void)respond(code, "text/plain", as_bytes(why));
  }
  bool add_header(const char* name, const char* value, unsigned char*& at,
                  unsigned char* end) noexcept;

  std::string_view head_;
  responder_t& responder_;
  lws* socket_ = nullptr;
  bool has_responded_ = false;
  std::array<char, kMaxHeadBytes + 8> texts_;
  std::size_t texts_size_ = 0;
};

std::string_view exchange_t::copy_header(lws_token_indexes header) noexcept {
  char* to = &texts_[texts_size_];
  const int size =
      library.lws_hdr_copy(socket_, to, static_cast<int>(texts_.size() - texts_size_), header);
  if (size < 0) return "?";
  texts_size_ += static_cast<std::size_t>(size);
  return {to, static_cast<std::size_t>(size)};
}

// As it was sent, since libwebsockets' decoded copy cannot tell & from %26.
const char* exchange_t::copy_query() noexcept {
  std::string_view rest = head_;
  take_until(rest, " ");
  std::string_view query = take_until(rest, " \r\n");
  take_until(query, "?");
  *std::ranges::copy(query, texts_.begin()).out = 0;
  texts_size_ = query.size() + 1;
  return texts_.data();
}

bool exchange_t::on_request(lws* socket, const char* path, const char* upgrade) noexcept {
  if (socket_) return true;  // a head is one request, however libwebsockets reads it
  socket_ = socket;
  const bool is_get = head_.starts_with("GET ");
  request_t request{};
  request.line = {is_get ? "GET" : "HEAD", path, copy_query()};
  request.host = copy_header(WSI_TOKEN_HOST);
  request.origin = copy_header(WSI_TOKEN_ORIGIN);
  request.wants_websocket = upgrade != nullptr;
  if (!is_get && !head_.starts_with("HEAD ")) {
    refuse(HTTP_STATUS_METHOD_NOT_ALLOWED, "only GET and HEAD are served\n");
  } else if (upgrade && !(is_get && same_word(upgrade, "websocket"))) {
    refuse(HTTP_STATUS_BAD_REQUEST, "the only upgrade is to a WebSocket\n");
  } else {
    responder_.on_request(request, *this);
  }
  if (!has_responded_ && !upgrade) refuse(HTTP_STATUS_NOT_FOUND, "not found\n");
  return has_responded_;
}

bool exchange_t::add_header(const char* name, const char* value, unsigned char*& at,
                            unsigned char* end) noexcept {
  return library.lws_add_http_header_by_name(socket_, unsigned_text(name), unsigned_text(value),
                                             static_cast<int>(std::strlen(value)), &at, end) == 0;
}

status_t exchange_t::respond(int code, const char* content_type, bytes_t bytes) noexcept {
  const std::string_view type = content_type;
  if (has_responded_) return os::fail(status_t::in_use, "the request has been answered already");
  if (code < 200 || code > 599) {
    return os::fail(status_t::invalid_argument, "an HTTP code is 200 to 599, not %d", code);
  }
  if (type.size() > kMaxTypeBytes ||
      std::ranges::any_of(type, [](char c) { return c < ' ' || c > '~'; })) {
    return os::fail(status_t::invalid_argument,
                    "a content type is at most %zu bytes of printable ASCII", kMaxTypeBytes);
  }
  if (!bytes.empty() && !head_.starts_with("HEAD ")) {
    std::byte* to = body.extend(bytes.size());
    if (!to) return os::out_of_memory();
    copy_bytes(to, bytes);
  }

  has_responded_ = true;
  std::array<unsigned char, LWS_PRE + 1024> head;
  unsigned char* at = &head[LWS_PRE];
  if (library.lws_add_http_common_headers(socket_, code, content_type, bytes.size(), &at,
                                          head.end()) == 0 &&
      add_header("connection:", "close", at, head.end()) &&
      add_header("x-content-type-options:", "nosniff", at, head.end()) &&
      library.lws_finalize_write_http_header(socket_, &head[LWS_PRE], &at, head.end()) == 0) {
    return status_t::ok;
  }
  body.reset();
  return os::fail(status_t::system, "libwebsockets could not write the answer");
}

int on_event(lws* socket, lws_callback_reasons reason, void* /*user*/, void* in,
             std::size_t /*size*/) {
  const auto exchange = [&] {
    return static_cast<exchange_t*>(
        *static_cast<void**>(library.lws_context_user(library.lws_get_context(socket))));
  };
  switch (reason) {
    case LWS_CALLBACK_HTTP:
      exchange()->on_request(socket, static_cast<const char*>(in), nullptr);
      return -1;
    case LWS_CALLBACK_HTTP_CONFIRM_UPGRADE:
      return exchange()->on_request(socket, "", static_cast<const char*>(in)) ? -1 : 0;
    case LWS_CALLBACK_ESTABLISHED:
      exchange()->is_upgraded = true;
      return 0;
    case LWS_CALLBACK_WSI_DESTROY:
      if (exchange()) exchange()->is_over = true;
      return 0;
    default:
      return 0;
  }
}

constexpr std::array<lws_protocols, 2> kProtocols{{{"tracer", on_event, 0, 0, 0, nullptr, 0}, {}}};

// Appends what libwebsockets wrote, as far as the blank line if it granted a WebSocket.
bool read_answer(int fd, const exchange_t& exchange, buffer_t& answer) noexcept {
  std::array<char, 4096> written;
  const ssize_t size = recv(fd, written.data(), written.size(), 0);
  if (size <= 0) return true;
  std::string_view text(written.data(), static_cast<std::size_t>(size));
  if (exchange.is_upgraded) text = front_of(text, text.find("\r\n\r\n") + 4);
  std::byte* to = answer.extend(text.size() + exchange.body.size());
  if (to) copy_bytes(copy_bytes(to, as_bytes(text)), {exchange.body.data(), exchange.body.size()});
  return to != nullptr;
}

}  // namespace

http_engine_t::~http_engine_t() {
  if (context_) library.lws_context_destroy(context_);
}

status_t http_engine_t::open() noexcept {
  lws_context_creation_info settings{};
  settings.port = CONTEXT_PORT_NO_LISTEN_SERVER;
  settings.protocols = kProtocols.data();
  settings.user = static_cast<void*>(&exchange_);
  settings.gid = settings.uid = -1;
  settings.fd_limit_per_thread = 8;
  settings.max_http_header_data2 = settings.pt_serv_buf_size = kMaxHeadBytes + 1024;

  // libwebsockets has SIGPIPE ignored, which is the application's to decide.
  static constinit os::mutex_t signal_mutex;
  const std::lock_guard lock(signal_mutex);
  struct sigaction on_broken_pipe{};
  sigaction(SIGPIPE, nullptr, &on_broken_pipe);
  context_ = library.lws_create_context(&settings);
  const int error = errno;
  sigaction(SIGPIPE, &on_broken_pipe, nullptr);
  if (context_) return status_t::ok;
  return os::fail(status_t::system, "cannot start libwebsockets: %s", os::describe_errno(error));
}

std::expected<bool, int> http_engine_t::answer(std::string_view head, responder_t& responder,
                                               buffer_t& answer) noexcept {
  constexpr int kMostTurns = 16;
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends.data()) != 0) {
    return std::unexpected(errno);
  }
  send(ends[0], head.data(), head.size(), MSG_NOSIGNAL);
  shutdown(ends[0], SHUT_WR);

  exchange_t exchange(head, responder, answer.source());
  exchange_ = &exchange;
  lws* socket = library.lws_adopt_socket(context_, ends[1]);  // closes it, even on failure
  for (int turn = 0; socket && !exchange.is_over && turn < kMostTurns; ++turn) {
    library.lws_service(context_, -1);
  }
  if (socket && !exchange.is_over) {
    library.lws_set_timeout(socket, PENDING_TIMEOUT_USER_OK, LWS_TO_KILL_SYNC);
  }
  exchange_ = nullptr;
  const bool has_memory = socket && read_answer(ends[0], exchange, answer);
  close(ends[0]);
  if (!has_memory) return std::unexpected(ENOMEM);
  return exchange.is_upgraded && !answer.empty();
}

}  // namespace tr::links::ws
