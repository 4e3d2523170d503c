#include "links/ws/http_answer.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include "links/text.hpp"
#include "links/ws/lws.hpp"

namespace tr::links::ws {
namespace {

constexpr std::size_t kMaxTypeBytes = 255;

const unsigned char* unsigned_text(const char* text) noexcept {
  return reinterpret_cast<const unsigned char*>(text);
}

/// One request, from its head to its answer. The responder runs between two readings of the head:
/// the first learns what is asked, and the second writes any answer but a grant.
class exchange_t final : public http_response_t, conversation_t {
 public:
  exchange_t(std::string_view head, mem::block_source_t& source) noexcept
      : body(source), head_(head) {}

  /// Appends what libwebsockets answers, and returns an errno.
  [[nodiscard]] int read(buffer_t& answer) noexcept;
  void decide(responder_t& responder) noexcept;
  status_t respond(int code, const char* content_type, bytes_t bytes) noexcept override;

  [[nodiscard]] bool was_understood() const noexcept { return request_.line.path != nullptr; }
  [[nodiscard]] bool has_responded() const noexcept { return code_ != 0; }

  buffer_t body;
  bool is_upgraded = false;

 private:
  int on_event(int reason, const char* text) noexcept override;
  void note_request(const char* path, const char* upgrade) noexcept;
  /// These put a C string in `texts_`. A head's parts always fit, all together.
  const char* copy_text(std::string_view text) noexcept;
  std::string_view copy_header(lws_token_indexes header) noexcept;
  [[nodiscard]] std::string_view raw_query() const noexcept;
  void refuse(int code, std::string_view why) noexcept {
    (void)respond(code, "text/plain", as_bytes(why));
  }
  void write_response() noexcept;

  std::string_view head_;
  request_t request_{};
  bool has_bad_upgrade_ = false;
  bool has_been_asked_ = false;  ///< in this reading
  int code_ = 0;
  std::size_t length_ = 0;
  std::array<char, kMaxTypeBytes + 1> type_{};
  std::array<char, kMaxHeadBytes + 16> texts_;
  std::size_t texts_size_ = 0;
};

const char* exchange_t::copy_text(std::string_view text) noexcept {
  char* to = &texts_[texts_size_];
  text = front_of(text, texts_.size() - texts_size_ - 4);
  *std::ranges::copy(text, to).out = 0;
  texts_size_ += text.size() + 1;
  return to;
}

std::string_view exchange_t::copy_header(lws_token_indexes header) noexcept {
  char* to = &texts_[texts_size_];
  const int size =
      library.lws_hdr_copy(socket, to, static_cast<int>(texts_.size() - texts_size_), header);
  if (size < 0) return "?";
  texts_size_ += static_cast<std::size_t>(size);
  return {to, static_cast<std::size_t>(size)};
}

// As it was sent, since libwebsockets' decoded copy cannot tell & from %26.
std::string_view exchange_t::raw_query() const noexcept {
  std::string_view rest = head_;
  take_until(rest, " ");
  std::string_view query = take_until(rest, " \r\n");
  take_until(query, "?");
  return query;
}

void exchange_t::note_request(const char* path, const char* upgrade) noexcept {
  const bool is_get = head_.starts_with("GET ");
  request_.line = {is_get ? "GET" : "HEAD", copy_text(path), copy_text(raw_query())};
  request_.host = copy_header(WSI_TOKEN_HOST);
  request_.origin = copy_header(WSI_TOKEN_ORIGIN);
  request_.wants_websocket = upgrade != nullptr;
  has_bad_upgrade_ = upgrade && !(is_get && same_word(upgrade, "websocket"));
}

int exchange_t::on_event(int reason, const char* text) noexcept {
  if (reason == LWS_CALLBACK_ESTABLISHED) {
    is_upgraded = is_done = true;
    return 0;
  }
  // A head is one request, however libwebsockets reads it.
  if (std::exchange(has_been_asked_, true)) return -1;
  if (has_responded()) {
    write_response();
    return -1;
  }
  const bool is_upgrade = reason == LWS_CALLBACK_HTTP_CONFIRM_UPGRADE;
  note_request(is_upgrade ? "" : text, is_upgrade ? text : nullptr);
  return is_upgrade && !has_bad_upgrade_ ? 0 : -1;
}

void exchange_t::decide(responder_t& responder) noexcept {
  if (!head_.starts_with("GET ") && !head_.starts_with("HEAD ")) {
    refuse(HTTP_STATUS_METHOD_NOT_ALLOWED, "only GET and HEAD are served\n");
  } else if (has_bad_upgrade_) {
    refuse(HTTP_STATUS_BAD_REQUEST, "the only upgrade is to a WebSocket\n");
  } else {
    responder.on_request(request_, *this);
  }
  if (!has_responded() && !request_.wants_websocket) refuse(HTTP_STATUS_NOT_FOUND, "not found\n");
}

status_t exchange_t::respond(int code, const char* content_type, bytes_t bytes) noexcept {
  const std::string_view type = content_type;
  if (has_responded()) return os::fail(status_t::in_use, "the request has been answered already");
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
  code_ = code;
  length_ = bytes.size();
  std::ranges::copy(type, type_.begin());
  return status_t::ok;
}

void exchange_t::write_response() noexcept {
  std::array<unsigned char, LWS_PRE + 1024> head;
  unsigned char* at = &head[LWS_PRE];
  const auto add = [&](const char* name, std::string_view value) {
    return library.lws_add_http_header_by_name(
               socket, unsigned_text(name), unsigned_text(value.begin()),
               static_cast<int>(value.size()), &at, head.end()) == 0;
  };
  if (library.lws_add_http_common_headers(socket, code_, type_.data(), length_, &at, head.end()) !=
          0 ||
      !add("connection:", "close") || !add("x-content-type-options:", "nosniff") ||
      library.lws_finalize_write_http_header(socket, &head[LWS_PRE], &at, head.end()) != 0) {
    body.reset();
  }
}

// No fork can come while the mutex is held, so no child inherits the pair.
int exchange_t::read(buffer_t& answer) noexcept {
  const std::lock_guard lock(engine_t::mutex);
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends.data()) != 0) {
    return errno;
  }
  send(ends[0], head_.data(), head_.size(), MSG_NOSIGNAL);
  shutdown(ends[0], SHUT_WR);
  has_been_asked_ = is_done = is_upgraded = false;
  attach(library.lws_adopt_socket(engine_t::context(), ends[1]));  // closes it, even on failure
  const bool was_adopted = socket != nullptr;
  run();
  const bool has_memory = was_adopted && read_output(ends[0], answer);
  hang_up();
  close(ends[0]);
  return has_memory ? 0 : ENOMEM;
}

}  // namespace

std::expected<bool, int> answer_http(std::string_view head, responder_t& responder,
                                     buffer_t& answer) noexcept {
  exchange_t exchange(head, answer.source());
  if (const int error = exchange.read(answer)) return std::unexpected(error);
  if (exchange.was_understood()) exchange.decide(responder);
  if (!exchange.has_responded()) return exchange.is_upgraded && !answer.empty();

  answer.truncate(0);
  if (const int error = exchange.read(answer)) return std::unexpected(error);
  std::byte* to = answer.extend(exchange.body.size());
  if (!to && !exchange.body.empty()) return std::unexpected(ENOMEM);
  copy_bytes(to, {exchange.body.data(), exchange.body.size()});
  return false;
}

}  // namespace tr::links::ws
