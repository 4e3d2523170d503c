#pragma once

#include "links/secure/gate.hpp"
#include "links/stream/channel.hpp"

namespace tr::links {

enum class role_t : std::uint8_t { listener, dialler };

/// Opens the TLS settings in a URL's options. Fails naming the cause.
using open_ciphers_fn = result_t<cipher_maker_t*> (*)(mem::block_source_t& source, const url_t& url,
                                                      role_t role) noexcept;

/// The credentials that a URL's options name, read once, when its link is opened.
class security_t {
 public:
  explicit security_t(mem::block_source_t& source) noexcept
      : gate(source), source_(source), token_file_(source) {}

  /// `open_ciphers` is null for a link in the clear. Fails naming the cause.
  [[nodiscard]] status_t load(const url_t& url, role_t role, open_ciphers_fn open_ciphers) noexcept;

  disposed_t<cipher_maker_t> ciphers;
  gate_t gate;             ///< a listener's
  std::string_view token;  ///< a dialler's; empty if it has none
  bool is_token_inherited = false;

 private:
  [[nodiscard]] status_t load_token(const char* path) noexcept;

  mem::block_source_t& source_;
  secret_file_t token_file_;
};

}  // namespace tr::links
