#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <tracer/net/peer.hpp>

namespace tr::links {

/// `scheme://place?name=value&...`. The place, and every option but `allow`, are a kind's business.
struct url_t {
  static constexpr std::size_t kMaxBytes = 320;
  using text_t = std::array<char, kMaxBytes>;

  /// Fails naming the cause.
  static result_t<url_t> parse(std::string_view text) noexcept;

  text_t text{};  ///< without the options
  std::size_t scheme_size = 0;
  std::optional<net::rights_t> allow;

  [[nodiscard]] std::string_view scheme() const noexcept { return {text.data(), scheme_size}; }
  [[nodiscard]] const char* place() const noexcept { return &text[scheme_size + 3]; }

  /// The decoded value of the option with that lower-case name, never empty; null if it is absent.
  [[nodiscard]] const char* option(std::string_view name) const noexcept;
  /// Fails naming an option that is neither `allow` nor one of `known`, which spaces separate.
  [[nodiscard]] status_t check_options(std::string_view known) const noexcept;
  /// Records that the URL is unusable, and returns invalid_argument.
  [[nodiscard]] std::unexpected<status_t> refuse(const char* cause) const noexcept;

 private:
  [[nodiscard]] status_t parse_options(std::string_view query) noexcept;

  /// Names and values in turn, as C strings, up to an empty name.
  std::array<char, 2048> options_{};
};

}  // namespace tr::links
