#include <sys/random.h>

#include <tracer/wire/header.hpp>

#include "links/place.hpp"
#include "links/stream/connection.hpp"
#include "links/text.hpp"
#include "links/ws/ends.hpp"
#include "links/ws/framing.hpp"
#include "links/ws/lws.hpp"

namespace tr::links::ws {
namespace {

using base64_t = std::array<char, 32>;

base64_t to_base64(std::span<const unsigned char> bytes) noexcept {
  base64_t text{};
  library.lws_b64_encode_string(reinterpret_cast<const char*>(bytes.data()),
                                static_cast<int>(bytes.size()), text.data(), text.size());
  return text;
}

base64_t accept_key_for(const base64_t& key) noexcept {
  os::message_t salted;
  salted.format("%s258EAFA5-E914-47DA-95CA-C5AB0DC85B11", key.data());
  std::array<unsigned char, 20> digest{};
  library.lws_SHA1(reinterpret_cast<const unsigned char*>(salted.text()),
                   std::strlen(salted.text()), digest.data());
  return to_base64(digest);
}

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

  const target_t& target_;
  base64_t key_{};
};

disposed_t<channel_t> target_t::make() noexcept {
  return create<client_t>(context.router.source(), security.ciphers.get(), *this);
}

void client_t::on_secured() noexcept {
  std::array<unsigned char, 16> nonce{};
  std::ignore = getrandom(nonce.data(), nonce.size(), GRND_NONBLOCK);
  key_ = to_base64(nonce);
  const std::initializer_list<const char*> request = {
      "GET ",
      target_.path.text(),
      " HTTP/1.1\r\nHost: ",
      target_.host.text(),
      "\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Key: ",
      key_.data(),
      "\r\nSec-WebSocket-Version: 13\r\n\r\n"};
  transmit([&] {
    for (const char* part : request) put(as_bytes(part));
  });
}

void client_t::on_head(std::string_view head, std::string_view after) noexcept {
  std::string_view status = take_until(head, "\r");
  take_until(status, " ");
  const std::string_view token = target_.security.token;
  if (status.starts_with("403") && find_header(head, "content-type:") == "text/plain" &&
      !after.empty()) {
    const std::string_view why = take_until(after, "\r\n");
    fault_.format("refused: %.*s", static_cast<int>(why.size()), why.data());
  } else if (!status.starts_with("101")) {
    fault_.format("it answered HTTP %.*s in place of a WebSocket",
                  static_cast<int>(std::min<std::size_t>(status.size(), 60)), status.begin());
  } else if (find_header(head, "sec-websocket-accept:") != accept_key_for(key_).data()) {
    fault_.format("its WebSocket accept key is wrong");
  } else if (token.empty() && !find_header(head, kTokenHeader).empty()) {
    fault_.format("refused: %s%s", kNoToken, kHowToGiveToken);
  }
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
  if (failed(status)) return std::unexpected(status);
  return target;
}

}  // namespace tr::links::ws
