#include "links/url.hpp"

#include <algorithm>

#include "os/error.hpp"

namespace tr::links {
namespace {

char to_lower(char c) noexcept {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

bool is(std::string_view text, std::string_view lower_case) noexcept {
  return std::ranges::equal(text, lower_case, {}, to_lower);
}

std::optional<net::rights_t> parse_allow(std::string_view option) noexcept {
  if (is(option, "allow=read")) return net::rights_t::read;
  if (is(option, "allow=write")) return net::rights_t::write;
  if (is(option, "allow=admin")) return net::rights_t::admin;
  return std::nullopt;
}

}  // namespace

result_t<url_t> url_t::parse(std::string_view text) noexcept {
  const auto refuse = [&](const char* cause) {
    const int shown = static_cast<int>(std::min<std::size_t>(text.size(), 100));
    return std::unexpected(
        os::fail(status_t::invalid_argument, "bad URL \"%.*s\": %s", shown, text.data(), cause));
  };
  const std::size_t end = std::min(text.find('?'), text.size());
  url_t url;
  url.scheme_size = text.find("://");
  if (url.scheme_size == 0 || url.scheme_size >= end) {
    return refuse("write it as tcp://host:port or unix:///path");
  }
  // Room is kept for a port.
  if (end > kMaxBytes - sizeof(":65535")) return refuse("it is too long");
  std::copy_n(text.begin(), end, url.text.begin());
  std::ranges::transform(url.scheme(), url.text.begin(), to_lower);
  if (end == text.size()) return url;
  url.allow = parse_allow({text.begin() + end + 1, text.end()});
  if (!url.allow) return refuse("the one option is ?allow= with read, write or admin");
  return url;
}

}  // namespace tr::links
