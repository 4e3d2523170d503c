#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <tracer/net/peer.hpp>

namespace tr::links {

/// `scheme://place?allow=...`, where the place is a kind's own business.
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
};

}  // namespace tr::links
