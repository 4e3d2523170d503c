#include "links/tls/session.hpp"

#include "os/threads.hpp"

namespace tr::links::tls {
namespace {

constinit BIO_METHOD* memory_method = nullptr;

// What the peer's alert, or its bytes, say in plain words.
const char* explain(int reason) noexcept {
  switch (reason) {
    case SSL_R_TLSV13_ALERT_CERTIFICATE_REQUIRED:
      return "it needs a client certificate; add ?cert= and ?key=";
    case SSL_R_PEER_DID_NOT_RETURN_A_CERTIFICATE:
      return "it showed no client certificate";
    case SSL_R_TLSV1_ALERT_UNKNOWN_CA:
      return "it does not trust our certificate";
    case SSL_R_SSLV3_ALERT_CERTIFICATE_EXPIRED:
      return "it says that our certificate has expired";
    case SSL_R_SSLV3_ALERT_BAD_CERTIFICATE:
      return "it rejected our certificate";
    case SSL_R_WRONG_VERSION_NUMBER:
    case SSL_R_HTTP_REQUEST:
      return "it does not speak TLS; check the scheme";
    default:
      return nullptr;
  }
}

}  // namespace

bool session_t::make_method() noexcept {
  memory_method =
      openssl.BIO_meth_new(openssl.BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "tracer");
  const auto control = [](BIO*, int command, long, void*) -> long {
    return command == BIO_CTRL_FLUSH ? 1 : 0;
  };
  return memory_method && openssl.BIO_meth_set_read_ex(memory_method, read_memory) == 1 &&
         openssl.BIO_meth_set_write_ex(memory_method, write_memory) == 1 &&
         openssl.BIO_meth_set_ctrl(memory_method, control) == 1;
}

int session_t::read_memory(BIO* bio, char* to, std::size_t room, std::size_t* size) noexcept {
  bytes_t& incoming = static_cast<session_t*>(openssl.BIO_get_data(bio))->incoming_;
  constexpr int kRetry = BIO_FLAGS_READ | BIO_FLAGS_SHOULD_RETRY;
  (incoming.empty() ? openssl.BIO_set_flags : openssl.BIO_clear_flags)(bio, kRetry);
  *size = std::min(room, incoming.size());
  copy_bytes(reinterpret_cast<std::byte*>(to), incoming.first(*size));
  incoming = incoming.subspan(*size);
  return *size != 0 ? 1 : 0;
}

int session_t::write_memory(BIO* bio, const char* from, std::size_t size,
                            std::size_t* done) noexcept {
  std::byte* to = static_cast<session_t*>(openssl.BIO_get_data(bio))->outgoing_.extend(size);
  if (!to) return 0;
  copy_bytes(to, as_bytes({from, size}));
  *done = size;
  return 1;
}

bool session_t::attach() noexcept {
  BIO* bio = os::once<make_method>() ? openssl.BIO_new(memory_method) : nullptr;
  if (!bio) return false;
  openssl.BIO_set_data(bio, this);
  openssl.BIO_set_init(bio, 1);
  openssl.SSL_set_bio(ssl_, bio, bio);
  return true;
}

std::size_t session_t::open(bytes_t& sealed, mut_bytes_t plain) noexcept {
  const use_t use;
  if (!use) {
    fault_.format("%s", kStopped);
    return 0;
  }
  // This may be a thread of the application's, with errors of its own.
  if (openssl.ERR_peek_error() != 0) openssl.ERR_clear_error();
  incoming_ = sealed;
  if (!established_) {
    if (openssl.SSL_do_handshake(ssl_) == 1) {
      on_established();
    } else {
      on_stopped();
    }
  }
  std::size_t filled = 0;
  while (established_ && filled < plain.size()) {
    std::size_t size = 0;
    if (openssl.SSL_read_ex(ssl_, &plain[filled], plain.size() - filled, &size) != 1) {
      on_stopped();
      break;
    }
    filled += size;
  }
  sealed = std::exchange(incoming_, {});
  return filled;
}

bool session_t::seal(bytes_t plain) noexcept {
  const use_t use;
  if (!use) return false;
  // After a fault the connection is closing, and nothing more can be said.
  std::size_t size = 0;
  if (fault() || openssl.SSL_write_ex(ssl_, plain.data(), plain.size(), &size) == 1) return true;
  openssl.ERR_clear_error();
  return false;
}

void session_t::finish() noexcept {
  const use_t use;
  if (!use || !established_ || fault()) return;
  openssl.SSL_shutdown(ssl_);
  openssl.ERR_clear_error();
}

bool session_t::is_mid_record() const noexcept {
  const use_t use;
  return use && std::string_view(openssl.SSL_rstate_string(ssl_)) == "RB";  // reading a body
}

void session_t::on_established() noexcept {
  established_ = true;
  const unsigned char* protocol = nullptr;
  unsigned size = 0;
  openssl.SSL_get0_alpn_selected(ssl_, &protocol, &size);
  is_with_tracer_ = size != 0;  // no other is offered or chosen

  const X509* certificate = openssl.SSL_get0_peer_certificate(ssl_);
  if (certificate && openssl.SSL_is_server(ssl_) != 0) {
    read_name(openssl.X509_get_subject_name(certificate));
  }
}

// Of several common names the last is the holder's, and those before it are its folders'.
void session_t::read_name(const X509_NAME* subject) noexcept {
  int last = -1;
  for (int at = 0; at >= 0; last = std::max(last, at)) {
    at = openssl.X509_NAME_get_index_by_NID(subject, NID_commonName, last);
  }
  if (last < 0) return;
  unsigned char* text = nullptr;
  const int length = openssl.ASN1_STRING_to_UTF8(
      &text, openssl.X509_NAME_ENTRY_get_data(openssl.X509_NAME_get_entry(subject, last)));
  const std::string_view name(reinterpret_cast<const char*>(text), std::max(length, 0));
  // A name that was cut short, or holds a NUL, could pass for someone else's.
  if (name.size() < name_.size() && !name.contains('\0')) std::ranges::copy(name, name_.begin());
  openssl.CRYPTO_free(text, "", 0);
}

void session_t::on_stopped() noexcept {
  if (openssl.SSL_want(ssl_) == SSL_READING && incoming_.empty()) return;
  const long verdict = openssl.SSL_get_verify_result(ssl_);
  const auto error = openssl.ERR_peek_error();
  const char* known = ERR_GET_LIB(error) == ERR_LIB_SSL ? explain(ERR_GET_REASON(error)) : nullptr;
  const char* reason = take_openssl_error();
  if (verdict != X509_V_OK) {
    describe_bad_certificate(verdict);
  } else if (known) {
    fault_.format("%s", known);
  } else if (error == 0 && (openssl.SSL_get_shutdown(ssl_) & SSL_RECEIVED_SHUTDOWN) != 0) {
    fault_.format("the peer closed the connection");
  } else {
    fault_.format("TLS failed: %s", reason);
  }
}

void session_t::describe_bad_certificate(long verdict) noexcept {
  if (verdict == X509_V_ERR_HOSTNAME_MISMATCH || verdict == X509_V_ERR_IP_ADDRESS_MISMATCH) {
    fault_.format(
        "wrong host name: its certificate is not for %s; dial a name in it, or add ?name=",
        server_name_);
  } else if (verdict == X509_V_ERR_CERT_HAS_EXPIRED) {
    fault_.format("its certificate has expired");
  } else if (verdict == X509_V_ERR_CERT_NOT_YET_VALID) {
    fault_.format("its certificate is not yet valid; check the clocks");
  } else {
    fault_.format("its certificate is untrusted (%s); ?ca= names the authority to trust",
                  openssl.X509_verify_cert_error_string(verdict));
  }
}

}  // namespace tr::links::tls
