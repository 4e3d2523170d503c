#pragma once

#include "links/url.hpp"

namespace tr::links::ws {

/// Keeps other sites' pages out of a listener, which a browser would otherwise reach for them.
class origins_t {
 public:
  /// Fails naming the cause.
  [[nodiscard]] status_t load(const url_t& url) noexcept;

  /// Why a request with these headers is refused, or null. `origin` is empty unless it is a page's.
  [[nodiscard]] const char* check(std::string_view host, std::string_view origin) const noexcept;

 private:
  [[nodiscard]] bool is_own_host(std::string_view name) const noexcept;

  url_t url_;
  std::string_view listed_;  ///< separated by commas
  bool is_loopback_ = false;
};

}  // namespace tr::links::ws
