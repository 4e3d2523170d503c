#pragma once

#include "links/stream/cipher.hpp"
#include "links/tls/openssl.hpp"

namespace tr::links::tls {

/// The ALPN name of tls:// between Tracer nodes, after its length.
inline constexpr std::string_view kTracerProtocol = "\x06tracer";

/// One TLS connection. OpenSSL reads and writes memory, never the socket, so it raises no SIGPIPE
/// and many records share a system call.
class session_t final : public cipher_t {
 public:
  /// Takes `ssl`. `server_name` is what a dialler expects, and lasts as long as the handshake.
  session_t(SSL* ssl, buffer_t& outgoing, const char* server_name) noexcept
      : ssl_(ssl), outgoing_(outgoing), server_name_(server_name) {}
  ~session_t() {
    if (const use_t use; use) openssl.SSL_free(ssl_);
  }
  session_t(const session_t&) = delete;
  session_t& operator=(const session_t&) = delete;

  /// False without memory.
  [[nodiscard]] bool attach() noexcept;

  void dispose() noexcept override { mem::destroy(outgoing_.source(), this); }
  [[nodiscard]] std::size_t open(bytes_t& sealed, mut_bytes_t plain) noexcept override;
  [[nodiscard]] bool seal(bytes_t plain) noexcept override;
  void finish() noexcept override;

  [[nodiscard]] const char* fault() const noexcept override {
    return fault_.text()[0] != 0 ? fault_.text() : nullptr;
  }
  [[nodiscard]] bool is_established() const noexcept override { return established_; }
  [[nodiscard]] bool is_mid_record() const noexcept override;
  [[nodiscard]] bool is_with_tracer() const noexcept override { return is_with_tracer_; }
  [[nodiscard]] std::string_view certified_name() const noexcept override { return name_.data(); }

 private:
  static bool make_method() noexcept;
  static int read_memory(BIO* bio, char* to, std::size_t room, std::size_t* size) noexcept;
  static int write_memory(BIO* bio, const char* from, std::size_t size, std::size_t* done) noexcept;

  void on_established() noexcept;
  void read_name(const X509_NAME* subject) noexcept;
  void on_stopped() noexcept;
  void describe_bad_certificate(long verdict) noexcept;

  SSL* ssl_;
  buffer_t& outgoing_;
  const char* server_name_;
  bytes_t incoming_;
  bool established_ = false;
  bool is_with_tracer_ = false;
  std::array<char, 260> name_{};
  os::message_t fault_;
};

}  // namespace tr::links::tls
