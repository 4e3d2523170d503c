#include "links/can/settings.hpp"

#include <charconv>

#include "os/error.hpp"

namespace tr::links::can {
namespace {

// Leaves `setting` as it is if the option is absent.
template <class T>
bool read_number(const url_t& url, const char* name, std::uint32_t least, std::uint32_t most,
                 T& setting) noexcept {
  const char* text = url.option(name);
  if (!text) return true;
  const char* end = text + std::strlen(text);
  std::uint32_t number = 0;
  const auto read = std::from_chars(text, end, number);
  if (read.ec == std::errc() && read.ptr == end && number >= least && number <= most) {
    setting = static_cast<T>(number);
    return true;
  }
  os::message_t cause;
  cause.format("?%s= takes %u to %u", name, least, most);
  (void)url.refuse(cause.text());
  return false;
}

template <std::size_t kSize>
bool copy_text(std::string_view text, std::array<char, kSize>& to) noexcept {
  if (text.size() < kSize) std::ranges::copy(text, to.begin());
  return text.size() < kSize;
}

}  // namespace

result_t<settings_t> settings_t::read(const url_t& url) noexcept {
  constexpr std::uint32_t kMostMs = 3'600'000;
  settings_t settings;
  std::string_view interface = url.place();
  if (interface.ends_with('/')) interface.remove_suffix(1);
  if (interface.empty() || interface.contains('/') || !copy_text(interface, settings.interface)) {
    return url.refuse("it needs an interface's name, as in can://can0?node=5");
  }
  if (!url.option("node")) {
    return url.refuse("add ?node= with this node's own number, which no other on the bus may have");
  }
  const char* name = url.option("path");
  if (name && !copy_text(name, settings.name)) return url.refuse("?path= takes up to 1024 bytes");

  std::int64_t peer_ms = settings.peer_ttl / os::kMillisecond;
  std::int64_t receive_ms = 0;
  if (!read_number(url, "node", 0, net::can::kLastNode, settings.self.node) ||
      !read_number(url, "version", 0, net::can::kLastVersion, settings.self.version) ||
      !read_number(url, "fd", 0, 1, settings.self.sends_fd) ||
      !read_number(url, "brs", 0, 1, settings.switches_rate) ||
      !read_number(url, "peer_ttl_ms", 1, kMostMs, peer_ms) ||
      !read_number(url, "rx_ttl_ms", 1, kMostMs, receive_ms) ||
      !read_number(url, "max_groups", 1, 4096, settings.limits.max_runs) ||
      !read_number(url, "max_pending", 1, net::can::kLastEndpoint, settings.limits.max_parked)) {
    return std::unexpected(status_t::invalid_argument);
  }
  if (settings.switches_rate && !settings.self.sends_fd) return url.refuse("?brs=1 needs ?fd=1");
  settings.peer_ttl = peer_ms * os::kMillisecond;
  settings.limits.timeout = receive_ms != 0 ? receive_ms * os::kMillisecond : settings.peer_ttl;
  return settings;
}

result_t<number_t> read_peer(const url_t& url, const settings_t& settings) noexcept {
  if (!url.option("peer")) {
    return url.refuse("add &peer= with the number of the node to reach; ?node= is this one's own");
  }
  number_t peer = 0;
  if (!read_number(url, "peer", 0, net::can::kLastNode, peer)) {
    return std::unexpected(status_t::invalid_argument);
  }
  if (peer == settings.self.node)
    return url.refuse("?node= is this node's own number, so it cannot be the peer's");
  return peer;
}

}  // namespace tr::links::can
