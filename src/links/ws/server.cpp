#include "links/stream/connection.hpp"
#include "links/ws/ends.hpp"
#include "links/ws/framing.hpp"
#include "links/ws/http_answer.hpp"
#include "links/ws/origins.hpp"

namespace tr::links::ws {
namespace {

/// What a listener's connections share.
struct site_t final : channel_maker_t {
  explicit site_t(context_t& context) noexcept
      : context(context), security(context.router.source()) {}

  void dispose() noexcept override { mem::destroy(context.router.source(), this); }
  disposed_t<channel_t> make() noexcept override;
  http_slot_t* http_slot() noexcept override { return &handler; }

  context_t& context;
  security_t security;
  origins_t origins;
  engine_t engine;
  http_slot_t handler;
};

class server_t final : public framing_t, responder_t {
 public:
  explicit server_t(site_t& site) noexcept
      : framing_t(site.context, role_t::listener), site_(site) {}

  void dispose() noexcept override { mem::destroy(context_.router.source(), this); }
  void on_deadline() noexcept override;

 private:
  void on_head(std::string_view head, std::string_view after) noexcept override;
  void on_bad_head(const char* cause) noexcept override;
  void on_request(const request_t& request, http_response_t& response) noexcept override;
  void on_early_message(bytes_t message, graph::value_t* /*block*/) noexcept override {
    judge(as_text(message));
  }
  void judge(std::string_view token) noexcept;

  site_t& site_;
  const char* refusal_ = nullptr;
};

disposed_t<channel_t> site_t::make() noexcept {
  return create<server_t>(context.router.source(), security.ciphers.get(), *this);
}

void server_t::on_head(std::string_view head, std::string_view /*after*/) noexcept {
  buffer_t answer(context_.router.source());
  const std::expected<bool, int> granted = answer_http(head, *this, answer);
  if (!granted) {
    connection().refuse(os::describe_errno(granted.error()));
    return;
  }
  if (answer.empty()) {
    on_bad_head("its HTTP request is malformed");
    return;
  }
  const bool needs_token = *granted && site_.security.gate.needs_token(certified_name());
  transmit([&] {
    // The header goes before the blank line.
    put({answer.data(), answer.size() - (needs_token ? 2 : 0)});
    if (!needs_token) return;
    put(as_bytes(kTokenHeader));
    put(as_bytes(" required\r\n\r\n"));
  });
  if (*granted) {
    upgrade();
    if (!needs_token) judge({});
  } else if (refusal_) {
    connection().refuse(refusal_);
  } else {
    connection().finish("its request was answered");
  }
}

void server_t::on_bad_head(const char* cause) noexcept {
  transmit([&] {
    put(as_bytes("HTTP/1.1 400 Bad Request\r\ncontent-length: 0\r\nconnection: close\r\n\r\n"));
  });
  connection().refuse(cause);
}

void server_t::on_request(const request_t& request, http_response_t& response) noexcept {
  constexpr int kForbidden = 403;
  const gate_t& gate = site_.security.gate;
  refusal_ = site_.origins.check(request.host, request.origin);
  if (!refusal_ && !gate.needs_token(certified_name())) {
    const gate_t::verdict_t verdict = gate.admit(certified_name(), {});
    if (!verdict) refusal_ = verdict.error();
  }
  if (refusal_) {
    (void)response.respond(kForbidden, "text/plain", as_bytes(refusal_));
  } else if (const auto call = site_.handler.call.load(); call && !request.wants_websocket) {
    const graph::section_t section;  // as for any callback, so that it may close the node
    call(site_.handler, request.line, response);
  }
}

void server_t::judge(std::string_view token) noexcept {
  const gate_t::verdict_t verdict = site_.security.gate.admit(certified_name(), token);
  if (verdict) {
    admit(*verdict);
  } else {
    close_with(close_code_t::rejected, verdict.error());
    connection().refuse(verdict.error());
  }
}

void server_t::on_deadline() noexcept {
  close_with(close_code_t::too_slow, kNoToken);
  channel_t::on_deadline();
}

}  // namespace

result_t<disposed_t<channel_maker_t>> open_server(context_t& context, const url_t& url,
                                                  open_ciphers_fn open_ciphers) noexcept {
  disposed_t<site_t> site(mem::create<site_t>(context.router.source(), context));
  status_t status = site ? site->origins.load(url) : os::out_of_memory();
  if (!failed(status)) status = site->security.load(url, role_t::listener, open_ciphers);
  if (!failed(status)) status = site->engine.open();
  if (failed(status)) return std::unexpected(status);
  return site;
}

}  // namespace tr::links::ws
