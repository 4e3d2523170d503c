#include <tracer/wire/header.hpp>

#include "links/place.hpp"
#include "links/stream/connection.hpp"
#include "links/text.hpp"
#include "links/ws/ends.hpp"
#include "links/ws/framing.hpp"
#include "links/ws/handshake.hpp"

namespace tr::links::ws {
namespace {

/// `name` ends in its colon. Empty if the head has no such header.
std::string_view find_header(std::string_view head, std::string_view name) noexcept {
  while (!head.empty()) {
    const std::string_view line = take_until(head, "\n");
    if (same_word(front_of(line, name.size()), name)) {
      return trim({line.begin() + name.size(), line.end()});
    }
  }
  return {};
}

/// What a dialler's connections share.
struct target_t final : channel_maker_t {
  explicit target_t(context_t& context) noexcept
      : context(context), security(context.router.source()) {}

  status_t aim(const url_t& url) noexcept;
  void dispose() noexcept override { mem::destroy(context.router.source(), this); }
  disposed_t<channel_t> make() noexcept override;

  context_t& context;
  security_t security;
  engine_t engine;
  os::message_t path;
  os::message_t host;
};

status_t target_t::aim(const url_t& url) noexcept {
  constexpr std::size_t kMaxPathBytes = 255;
  const result_t<place_t> place = parse_place(url);
  if (!place) return place.error();
  const std::string_view wanted = url.option("path") ? url.option("path") : "/";
  if (!wanted.starts_with('/') || wanted.size() > kMaxPathBytes ||
      std::ranges::any_of(wanted, [](char c) { return c <= ' ' || c > '~'; })) {
    return url.refuse("?path= starts with /, and is up to 255 bytes of ASCII with no blanks")
        .error();
  }
  path.format("%.*s", static_cast<int>(wanted.size()), wanted.data());
  const std::string_view name =
      place->written_size != 0 ? std::string_view(url.place(), place->written_size) : "localhost";
  host.format("%.*s:%u", static_cast<int>(name.size()), name.data(), place->port);
  return status_t::ok;
}

class client_t final : public framing_t {
 public:
  explicit client_t(const target_t& target) noexcept
      : framing_t(target.context, role_t::dialler), target_(target) {}

  void dispose() noexcept override { mem::destroy(context_.router.source(), this); }

 private:
  void on_secured() noexcept override;
  void on_head(std::string_view head, std::string_view after) noexcept override;
  void on_bad_head(const char* cause) noexcept override { connection().refuse(cause); }
  void on_early_message(bytes_t message, graph::value_t* block) noexcept override;
  void on_early_pong() noexcept override { admit(net::rights_t::none); }

  [[nodiscard]] bool may_send_token(bool is_asked_for) const noexcept;

  const target_t& target_;
  std::optional<handshake_t> handshake_;  ///< until the answer has come
};

disposed_t<channel_t> target_t::make() noexcept {
  return create<client_t>(context.router.source(), security.ciphers.get(), *this);
}

void client_t::on_secured() noexcept {
  buffer_t request(context_.router.source());
  if (const int error =
          handshake_.emplace().start(target_.host.text(), target_.path.text(), request)) {
    fault_.format("libwebsockets could not start a handshake: %s", os::describe_errno(error));
    connection().refuse(fault_.text());
    return;
  }
  transmit([&] { put({request.data(), request.size()}); });
}

// A token in the environment was not chosen for this server, so it crosses no network in the clear.
bool client_t::may_send_token(bool is_asked_for) const noexcept {
  if (target_.security.ciphers || !target_.security.is_token_inherited) return true;
  address_t server;
  return is_asked_for && getpeername(connection().fd(), server.get(), &server.size) == 0 &&
         is_loopback(server);
}

void client_t::on_head(std::string_view head, std::string_view after) noexcept {
  const std::string_view whole = head;
  std::string_view status = take_until(head, "\r");
  take_until(status, " ");
  const bool needs_token = !find_header(head, kTokenHeader).empty();
  const std::string_view token = may_send_token(needs_token) ? target_.security.token : "";
  if (status.starts_with("403") && find_header(head, "content-type:") == "text/plain" &&
      !after.empty()) {
    const std::string_view why = take_until(after, "\r\n");
    fault_.format("refused: %.*s", static_cast<int>(why.size()), why.data());
  } else if (!status.starts_with("101")) {
    fault_.format("it answered HTTP %.*s in place of a WebSocket",
                  static_cast<int>(std::min<std::size_t>(status.size(), 60)), status.begin());
  } else if (!handshake_ || !handshake_->finish(whole)) {
    fault_.format("its WebSocket handshake is wrong (%s)",
                  handshake_ ? handshake_->fault.text() : "");
  } else if (token.empty() && needs_token) {
    fault_.format("refused: %s%s", kNoToken,
                  target_.security.token.empty() ? kHowToGiveToken
                                                 : "; TRACER_TOKEN is not sent over a network in "
                                                   "the clear, so use wss://, or add ?token_file=");
  }
  handshake_.reset();
  if (fault_.text()[0] != 0) {
    connection().refuse(fault_.text());
    return;
  }
  upgrade();
  if (token.empty()) {
    admit(net::rights_t::none);
    return;
  }
  // Acceptance has no signal of its own, but a server that rejects the token closes before it
  // comes to the ping.
  transmit([&] {
    put_frame(opcode_t::binary, as_bytes(token));
    put_frame(opcode_t::ping, {});
  });
}

// A server may answer a token with an opaque message. A frame means that it has accepted.
void client_t::on_early_message(bytes_t message, graph::value_t* block) noexcept {
  if (message.empty() || message[0] != static_cast<std::byte>(wire::type_t::fwd)) return;
  admit(net::rights_t::none);
  connection().deliver(message, block);
}

}  // namespace

result_t<disposed_t<channel_maker_t>> open_client(context_t& context, const url_t& url,
                                                  open_ciphers_fn open_ciphers) noexcept {
  disposed_t<target_t> target(mem::create<target_t>(context.router.source(), context));
  status_t status = target ? target->aim(url) : os::out_of_memory();
  if (!failed(status)) status = target->security.load(url, role_t::dialler, open_ciphers);
  if (!failed(status)) status = target->engine.open();
  if (failed(status)) return std::unexpected(status);
  return target;
}

}  // namespace tr::links::ws
