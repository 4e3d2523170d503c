#pragma once

#include <expected>

#include "links/secure/secret_file.hpp"
#include "links/url.hpp"

namespace tr::links {

inline constexpr std::size_t kMaxTokenBytes = 4096;
inline constexpr const char* kNoToken = "a token is needed";
inline constexpr const char* kHowToGiveToken = "; set TRACER_TOKEN, or add ?token_file=";

/// Decides who a listener's client is, and what it may do, from the listener's `tokens=`, `ca=`,
/// `subjects=` and `allow=`.
class gate_t {
 public:
  /// Otherwise why the client is refused, as the client is told it.
  using verdict_t = std::expected<net::peer_traits_t, const char*>;

  explicit gate_t(mem::block_source_t& source) noexcept : tokens_(source), subjects_(source) {}

  /// Fails naming the cause, and the line if it lies in a file.
  [[nodiscard]] status_t load(const url_t& url) noexcept;

  /// `certified` is the name in the client's certificate, if it showed one that verified.
  [[nodiscard]] bool needs_token(std::string_view certified) const noexcept {
    return certified.empty() && !tokens_.entries.empty();
  }
  [[nodiscard]] verdict_t admit(std::string_view certified, std::string_view token) const noexcept;

 private:
  struct entry_t {
    std::string_view token;
    std::string_view subject;
    net::rights_t rights;
    std::size_t line;
  };
  /// Lines of `[TOKEN] SUBJECT RIGHTS`.
  struct table_t {
    explicit table_t(mem::block_source_t& source) noexcept : file(source), entries(source) {}
    [[nodiscard]] status_t load(const char* path, bool has_tokens) noexcept;

    secret_file_t file;
    mem::vector_t<entry_t> entries;
  };

  [[nodiscard]] verdict_t grant(std::string_view subject, net::rights_t rights) const noexcept;

  table_t tokens_;
  table_t subjects_;
  std::optional<net::rights_t> allow_;
  bool checks_certificates_ = false;
};

}  // namespace tr::links
