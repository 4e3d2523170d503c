#include "links/url.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>

#include "links/text.hpp"
#include "os/error.hpp"

namespace tr::links {
namespace {

const char* after(const char* text) noexcept { return text + std::strlen(text) + 1; }

// Appends `text` as a C string with each %XX decoded. Null if an escape is bad.
char* decode(std::string_view text, char* to) noexcept {
  for (const char* at = text.begin(); at != text.end(); ++at) {
    auto byte = static_cast<unsigned char>(*at);
    if (byte == '%') {
      if (text.end() - at < 3 || std::from_chars(at + 1, at + 3, byte, 16).ptr != at + 3) {
        return nullptr;
      }
      at += 2;
    }
    if (byte == 0) return nullptr;
    *to++ = static_cast<char>(byte);
  }
  *to = 0;
  return to + 1;
}

}  // namespace

result_t<url_t> url_t::parse(std::string_view text) noexcept {
  // Options are never repeated in a message, in case someone has put a secret there.
  const std::size_t end = std::min(text.find('?'), text.size());
  const auto refuse = [&](const char* cause) {
    const int shown = static_cast<int>(std::min<std::size_t>(end, 100));
    return std::unexpected(
        os::fail(status_t::invalid_argument, "bad URL \"%.*s\": %s", shown, text.begin(), cause));
  };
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
  if (const status_t status = url.parse_options({text.begin() + end + 1, text.end()});
      failed(status)) {
    return std::unexpected(status);
  }
  if (const char* allow = url.option("allow")) {
    url.allow = parse_rights(allow);
    if (!url.allow) return refuse("?allow= takes read, write or admin");
  }
  return url;
}

status_t url_t::parse_options(std::string_view query) noexcept {
  if (query.size() > options_.size() - 2) return refuse("its options are too long").error();
  char* to = options_.data();
  while (!query.empty()) {
    std::string_view value = take_until(query, "&");
    const std::string_view name = take_until(value, "=");
    if (name.empty() || value.empty()) {
      return refuse("write options as ?name=value&name=value, such as ?allow=read").error();
    }
    const char* stored = to;
    to = decode(value, std::ranges::transform(name, to, to_lower).out + 1);
    if (!to) return refuse("in an option, % is followed by two hex digits").error();
    if (option(stored) != after(stored)) {
      return os::fail(status_t::invalid_argument, "bad URL \"%s\": ?%.40s= is given twice",
                      text.data(), stored);
    }
  }
  return status_t::ok;
}

const char* url_t::option(std::string_view name) const noexcept {
  for (const char* at = options_.data(); *at != 0; at = after(after(at))) {
    if (at == name) return after(at);
  }
  return nullptr;
}

status_t url_t::check_options(std::string_view known) const noexcept {
  for (const char* at = options_.data(); *at != 0; at = after(after(at))) {
    bool is_known = std::string_view(at) == "allow";
    for (std::string_view rest = known; !is_known && !rest.empty();) {
      is_known = take_until(rest, " ") == at;
    }
    if (is_known) continue;
    return os::fail(status_t::invalid_argument,
                    "bad URL \"%s\": there is no option \"%.40s\" here, only: allow%s%.*s",
                    text.data(), at, known.empty() ? "" : " ", static_cast<int>(known.size()),
                    known.empty() ? "" : known.data());
  }
  return status_t::ok;
}

std::unexpected<status_t> url_t::refuse(const char* cause) const noexcept {
  return std::unexpected(
      os::fail(status_t::invalid_argument, "bad URL \"%s\": %s", text.data(), cause));
}

}  // namespace tr::links
