#pragma once

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "links/secure/library.hpp"

// clang-format off
#define TRACER_OPENSSL_FUNCTIONS(X) \
  X(ASN1_STRING_to_UTF8) X(CRYPTO_free) X(OPENSSL_atexit) \
  X(BIO_clear_flags) X(BIO_get_data) X(BIO_get_new_index) X(BIO_meth_new) X(BIO_meth_set_ctrl) \
  X(BIO_meth_set_read_ex) X(BIO_meth_set_write_ex) X(BIO_new) X(BIO_set_data) X(BIO_set_flags) \
  X(BIO_set_init) X(ERR_clear_error) X(ERR_peek_error) X(ERR_reason_error_string) \
  X(OPENSSL_init_ssl) X(SSL_CTX_check_private_key) X(SSL_CTX_ctrl) X(SSL_CTX_free) \
  X(SSL_CTX_get0_param) X(SSL_CTX_load_verify_file) X(SSL_CTX_new) X(SSL_CTX_set_alpn_protos) \
  X(SSL_CTX_set_alpn_select_cb) X(SSL_CTX_set_default_passwd_cb) \
  X(SSL_CTX_set_default_verify_paths) X(SSL_CTX_set_num_tickets) X(SSL_CTX_set_options) \
  X(SSL_CTX_set_verify) X(SSL_CTX_use_PrivateKey_file) X(SSL_CTX_use_certificate_chain_file) \
  X(SSL_ctrl) X(SSL_do_handshake) X(SSL_free) X(SSL_get0_alpn_selected) \
  X(SSL_get0_peer_certificate) X(SSL_get_shutdown) X(SSL_get_verify_result) X(SSL_is_server) \
  X(SSL_new) X(SSL_read_ex) X(SSL_rstate_string) X(SSL_select_next_proto) X(SSL_set_accept_state) \
  X(SSL_set_bio) X(SSL_set_connect_state) X(SSL_shutdown) X(SSL_want) X(SSL_write_ex) \
  X(TLS_method) X(X509_NAME_ENTRY_get_data) X(X509_NAME_get_entry) X(X509_NAME_get_index_by_NID) \
  X(X509_VERIFY_PARAM_set1_host) \
  X(X509_VERIFY_PARAM_set1_ip_asc) X(X509_VERIFY_PARAM_set_hostflags) X(X509_get_subject_name) \
  X(X509_verify_cert_error_string)
// clang-format on

namespace tr::links::tls {

struct openssl_t {
  TRACER_OPENSSL_FUNCTIONS(TRACER_FUNCTION_POINTER)
};

/// Usable once `load_openssl` has succeeded.
extern openssl_t openssl;

/// Fails naming the cause.
[[nodiscard]] status_t load_openssl() noexcept;

inline constexpr const char* kStopped = "the process has shut OpenSSL down";

/// Covers every call of OpenSSL. If the application started it first, it frees all that it has at
/// exit, while links may still be running; a use holds that off, or else is false.
class use_t {
 public:
  use_t() noexcept;
  ~use_t();
  use_t(const use_t&) = delete;
  use_t& operator=(const use_t&) = delete;

  explicit operator bool() const noexcept { return is_allowed_; }

 private:
  bool is_allowed_;
};

/// Describes this thread's first OpenSSL error, and clears them all.
const char* take_openssl_error() noexcept;

}  // namespace tr::links::tls
