#include "links/tls/ciphers.hpp"

#include "links/place.hpp"
#include "links/text.hpp"
#include "links/tls/session.hpp"

namespace tr::links::tls {
namespace {

const auto* protocol_list() noexcept {
  return reinterpret_cast<const unsigned char*>(kTracerProtocol.data());
}

int choose_protocol(SSL* /*ssl*/, const unsigned char** chosen, unsigned char* size,
                    const unsigned char* offered, unsigned offered_size, void* /*ctx*/) noexcept {
  const int result =
      openssl.SSL_select_next_proto(const_cast<unsigned char**>(chosen), size, protocol_list(),
                                    kTracerProtocol.size(), offered, offered_size);
  return result == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_NOACK;
}

status_t cannot_load(const char* what, const char* path) noexcept {
  const auto error = openssl.ERR_peek_error();
  return os::fail(status_of_unread_file(ERR_SYSTEM_ERROR(error) ? ERR_GET_REASON(error) : 0),
                  "cannot load %s from %.200s: %s", what, path, take_openssl_error());
}

class ciphers_t final : public cipher_maker_t {
 public:
  ciphers_t(mem::block_source_t& source, role_t role) noexcept
      : source_(source), role_(role), context_(openssl.SSL_CTX_new(openssl.TLS_method())) {}
  ~ciphers_t() {
    if (const use_t use; use) openssl.SSL_CTX_free(context_);
  }
  ciphers_t(const ciphers_t&) = delete;
  ciphers_t& operator=(const ciphers_t&) = delete;

  status_t configure(const url_t& url) noexcept;
  void dispose() noexcept override { mem::destroy(source_, this); }
  cipher_t* make(buffer_t& outgoing) noexcept override;

 private:
  status_t load_identity(const url_t& url) noexcept;
  status_t verify_server(const url_t& url) noexcept;

  mem::block_source_t& source_;
  role_t role_;
  SSL_CTX* context_;
  url_t::text_t server_name_{};
  bool server_is_address_ = false;
};

status_t ciphers_t::configure(const url_t& url) noexcept {
  if (!context_) return os::fail(status_t::system, "cannot set up TLS: %s", take_openssl_error());
  // The system's configuration may ask for more.
  if (openssl.SSL_CTX_ctrl(context_, SSL_CTRL_GET_MIN_PROTO_VERSION, 0, nullptr) < TLS1_2_VERSION) {
    openssl.SSL_CTX_ctrl(context_, SSL_CTRL_SET_MIN_PROTO_VERSION, TLS1_2_VERSION, nullptr);
  }
  openssl.SSL_CTX_ctrl(context_, SSL_CTRL_MODE, SSL_MODE_RELEASE_BUFFERS, nullptr);
  // No session is resumed, so every connection's certificates are checked afresh.
  openssl.SSL_CTX_ctrl(context_, SSL_CTRL_SET_SESS_CACHE_MODE, SSL_SESS_CACHE_OFF, nullptr);
  openssl.SSL_CTX_set_options(context_, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
  openssl.SSL_CTX_set_num_tickets(context_, 0);
  if (const status_t status = load_identity(url); failed(status)) return status;

  const char* authority = url.option("ca");
  if (authority && openssl.SSL_CTX_load_verify_file(context_, authority) != 1) {
    return cannot_load("PEM certificates to trust", authority);
  }
  const bool is_bare = url.scheme() == "tls";
  if (role_ == role_t::dialler) {
    if (is_bare &&
        openssl.SSL_CTX_set_alpn_protos(context_, protocol_list(), kTracerProtocol.size()) != 0) {
      return os::out_of_memory();
    }
    return verify_server(url);
  }
  if (is_bare) openssl.SSL_CTX_set_alpn_select_cb(context_, choose_protocol, nullptr);
  if (authority) {
    const int required = url.option("tokens") ? 0 : SSL_VERIFY_FAIL_IF_NO_PEER_CERT;
    openssl.SSL_CTX_set_verify(context_, SSL_VERIFY_PEER | required, nullptr);
  }
  return status_t::ok;
}

status_t ciphers_t::load_identity(const url_t& url) noexcept {
  const char* certificate = url.option("cert");
  const char* key = url.option("key");
  if (!certificate) {
    if (role_ == role_t::dialler && !key) return status_t::ok;
    return url.refuse("it needs ?cert=FILE&key=FILE, a certificate and its key in PEM").error();
  }
  if (!key) key = certificate;
  // OpenSSL would ask for a passphrase on the terminal.
  openssl.SSL_CTX_set_default_passwd_cb(context_, [](char*, int, int, void*) { return -1; });
  if (openssl.SSL_CTX_use_certificate_chain_file(context_, certificate) != 1) {
    return cannot_load("a PEM certificate", certificate);
  }
  if (openssl.SSL_CTX_use_PrivateKey_file(context_, key, SSL_FILETYPE_PEM) != 1 ||
      openssl.SSL_CTX_check_private_key(context_) != 1) {
    return cannot_load("the certificate's unencrypted PEM key", key);
  }
  return status_t::ok;
}

status_t ciphers_t::verify_server(const url_t& url) noexcept {
  const result_t<place_t> place = parse_place(url);
  if (!place) return place.error();
  std::string_view name = url.option("name") ? url.option("name") : place->host.data();
  name = take_until(name, "%");  // an IPv6 scope
  if (name.ends_with('.')) name.remove_suffix(1);
  if (name.empty()) name = "localhost";
  if (name.size() > TLSEXT_MAXLEN_host_name) return url.refuse("the host name is too long").error();
  std::ranges::copy(name, server_name_.begin());

  openssl.SSL_CTX_set_verify(context_, SSL_VERIFY_PEER, nullptr);
  X509_VERIFY_PARAM* checks = openssl.SSL_CTX_get0_param(context_);
  openssl.X509_VERIFY_PARAM_set_hostflags(checks, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
  server_is_address_ = openssl.X509_VERIFY_PARAM_set1_ip_asc(checks, server_name_.data()) == 1;
  if ((!server_is_address_ &&
       openssl.X509_VERIFY_PARAM_set1_host(checks, server_name_.data(), 0) != 1) ||
      (!url.option("ca") && openssl.SSL_CTX_set_default_verify_paths(context_) != 1)) {
    return os::fail(status_t::system, "cannot set up TLS: %s", take_openssl_error());
  }
  return status_t::ok;
}

cipher_t* ciphers_t::make(buffer_t& outgoing) noexcept {
  const use_t use;
  SSL* ssl = use ? openssl.SSL_new(context_) : nullptr;
  if (!ssl) return nullptr;
  auto* session = mem::create<session_t>(outgoing.source(), ssl, outgoing, server_name_.data());
  if (!session) {
    openssl.SSL_free(ssl);
    return nullptr;
  }
  const bool dials = role_ == role_t::dialler;
  (dials ? openssl.SSL_set_connect_state : openssl.SSL_set_accept_state)(ssl);
  if (dials && !server_is_address_) {
    openssl.SSL_ctrl(ssl, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name,
                     server_name_.data());
  }
  if (session->attach()) return session;
  session->dispose();
  return nullptr;
}

}  // namespace

result_t<cipher_maker_t*> open_ciphers(mem::block_source_t& source, const url_t& url,
                                       role_t role) noexcept {
  if (const status_t status = load_openssl(); failed(status)) return std::unexpected(status);
  const use_t use;
  if (!use) return std::unexpected(os::fail(status_t::system, "%s", kStopped));
  openssl.ERR_clear_error();
  disposed_t<ciphers_t> ciphers(mem::create<ciphers_t>(source, source, role));
  const status_t status = ciphers ? ciphers->configure(url) : os::out_of_memory();
  if (failed(status)) return std::unexpected(status);
  return ciphers.release();
}

}  // namespace tr::links::tls
