#include "links/ws/origins.hpp"

#include <arpa/inet.h>

#include "links/place.hpp"
#include "links/text.hpp"

namespace tr::links::ws {
namespace {

struct origin_t {
  /// Browsers leave out a scheme's usual port.
  origin_t(std::string_view scheme, std::string_view authority) noexcept
      : scheme(scheme), authority(authority) {
    const std::string_view usual_port = same_word(scheme, "https") ? ":443" : ":80";
    if (authority.ends_with(usual_port)) this->authority.remove_suffix(usual_port.size());
  }
  /// The authority is empty unless `text` is `scheme://host[:port]`.
  static origin_t parse(std::string_view text) noexcept {
    const std::string_view scheme = take_until(text, ":");
    if (text.ends_with('/')) text.remove_suffix(1);
    if (!text.starts_with("//") || text.find_first_of("/*, ", 2) != std::string_view::npos) {
      return {scheme, ""};
    }
    return {scheme, {text.begin() + 2, text.end()}};
  }
  bool operator==(const origin_t& other) const noexcept {
    return !authority.empty() && same_word(scheme, other.scheme) &&
           same_word(authority, other.authority);
  }

  std::string_view scheme;
  std::string_view authority;
};

std::string_view name_in(std::string_view authority) noexcept {
  if (!authority.starts_with('[')) return take_until(authority, ":");
  const std::size_t port = authority.find("]:");
  return port == std::string_view::npos ? authority : front_of(authority, port + 1);
}

bool is_loopback_name(std::string_view name) noexcept {
  if (same_word(name, "localhost") || name == "[::1]") return true;
  std::array<char, INET_ADDRSTRLEN> text{};
  in_addr address{};
  if (name.size() >= text.size() || !name.starts_with("127.")) return false;
  std::ranges::copy(name, text.begin());
  return inet_pton(AF_INET, text.data(), &address) == 1;
}

}  // namespace

status_t origins_t::load(const url_t& url) noexcept {
  url_ = url;
  if (const char* listed = url_.option("origin")) listed_ = listed;
  for (std::string_view rest = listed_; !rest.empty();) {
    if (origin_t::parse(take_until(rest, ",")).authority.empty()) {
      return url.refuse("write ?origin= as https://host or http://host:port, with commas between")
          .error();
    }
  }
  const result_t<place_t> place = parse_place(url);
  addresses_t addresses;
  const status_t status = place ? resolve(*place, true, addresses) : place.error();
  is_loopback_ = std::ranges::all_of(addresses.all(), is_loopback);
  return status;
}

const char* origins_t::check(std::string_view host, std::string_view origin) const noexcept {
  // A site can point its own name at 127.0.0.1, and its pages would then be of the same origin.
  if (is_loopback_ && !is_own_host(name_in(host))) {
    return "the Host header is not a name of this loopback listener";
  }
  const origin_t page = origin_t::parse(origin);
  if (origin.empty() || page == origin_t(url_.scheme() == "wss" ? "https" : "http", host)) {
    return nullptr;
  }
  for (std::string_view rest = listed_; !rest.empty();) {
    if (page == origin_t::parse(take_until(rest, ","))) return nullptr;
  }
  return "the page's origin is not the listener's own, nor listed in ?origin=";
}

bool origins_t::is_own_host(std::string_view name) const noexcept {
  if (name.empty()) return false;
  if (is_loopback_name(name) || same_word(name, name_in(url_.place()))) return true;
  for (std::string_view rest = listed_; !rest.empty();) {
    if (same_word(name, name_in(origin_t::parse(take_until(rest, ",")).authority))) return true;
  }
  return false;
}

}  // namespace tr::links::ws
