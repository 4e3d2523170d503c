#include "links/tls/tls.hpp"

#include "links/place.hpp"
#include "links/stream/dialler.hpp"
#include "links/stream/ip.hpp"
#include "links/tls/ciphers.hpp"

// tls:// is tcp:// inside TLS. Between Tracer nodes, which ALPN reveals, the dialler's first record
// is its token, perhaps empty, and the listener's is why it refuses, empty if it does not.
namespace tr::links::tls {
namespace {

class records_t final : public channel_t {
 public:
  records_t(context_t& context, const security_t& security, role_t role) noexcept
      : channel_t(context.router.source()),
        context_(context),
        security_(security),
        role_(role),
        reader_(context.router.source(), context.router.limits().max_frame) {}

  void dispose() noexcept override { mem::destroy(context_.router.source(), this); }

 private:
  void on_secured() noexcept override;
  void on_bytes(mut_bytes_t bytes) noexcept override;
  [[nodiscard]] bool is_mid_frame() const noexcept override { return reader_.is_mid_frame(); }
  void encode(bytes_t records) noexcept override { put(records); }

  void on_greeting(std::string_view greeting) noexcept;
  void send_record(std::string_view text) noexcept;

  context_t& context_;
  const security_t& security_;
  role_t role_;
  net::stream_reader_t reader_;
  net::stream_reader_t greeting_reader_{context_.router.source(), kMaxTokenBytes};
  bool admitted_ = false;
  os::message_t fault_;
};

void records_t::on_secured() noexcept {
  if (!is_with_tracer()) {
    if (role_ == role_t::dialler || !security_.gate.needs_token(certified_name())) on_greeting({});
  } else if (role_ == role_t::dialler) {
    send_record(security_.token);
  }
}

void records_t::on_bytes(mut_bytes_t bytes) noexcept {
  // A byte at a time, since what follows the greeting has another limit.
  status_t status = status_t::ok;
  for (; !admitted_ && !bytes.empty() && !has_ended() && !failed(status);
       bytes = bytes.subspan(1)) {
    status = greeting_reader_.feed(
        bytes.first(1), [&](bytes_t record, graph::value_t*) { on_greeting(as_text(record)); });
  }
  if (admitted_) {
    status = reader_.feed(
        bytes, [&](bytes_t frame, graph::value_t* block) { connection().deliver(frame, block); });
  }
  if (failed(status)) connection().refuse(describe_read_failure(status));
}

void records_t::on_greeting(std::string_view greeting) noexcept {
  gate_t::verdict_t verdict = net::rights_t::none;
  if (role_ == role_t::listener) {
    verdict = security_.gate.admit(certified_name(), greeting);
    if (is_with_tracer()) send_record(verdict ? "" : verdict.error());
  } else if (!greeting.empty()) {
    fault_.format("refused: %.*s%s", static_cast<int>(greeting.size()), greeting.data(),
                  greeting == kNoToken ? kHowToGiveToken : "");
    verdict = std::unexpected(fault_.text());
  }
  admitted_ = verdict.has_value();
  if (verdict) {
    connection().admit(*verdict);
  } else {
    connection().refuse(verdict.error());
  }
}

void records_t::send_record(std::string_view text) noexcept {
  std::array<std::byte, 4> length;
  wire::store(length.data(), static_cast<std::uint32_t>(text.size()));
  transmit([&] {
    put(length);
    put(as_bytes(text));
  });
}

struct maker_t final : channel_maker_t {
  maker_t(context_t& context, role_t role) noexcept
      : context(context), role(role), security(context.router.source()) {}

  void dispose() noexcept override { mem::destroy(context.router.source(), this); }
  disposed_t<channel_t> make() noexcept override {
    return create<records_t>(context.router.source(), security.ciphers.get(), context, security,
                             role);
  }

  context_t& context;
  role_t role;
  security_t security;
};

template <role_t Role>
result_t<endpoint_t*> open(context_t& context, const url_t& url) noexcept {
  disposed_t<maker_t> maker(mem::create<maker_t>(context.router.source(), context, Role));
  const status_t status =
      maker ? maker->security.load(url, Role, open_ciphers) : os::out_of_memory();
  if (failed(status)) return std::unexpected(status);
  return Role == role_t::listener ? listen_on_host(context, url, std::move(maker))
                                  : dialler_t::open(context, url, locate_host, std::move(maker));
}

}  // namespace
}  // namespace tr::links::tls

constinit const tr::links::kind_t tr::links::kTls{"tls", tls::open<role_t::listener>,
                                                  tls::open<role_t::dialler>,
                                                  "ca cert key name subjects token_file tokens"};
