#pragma once

#include <tracer/net/router.hpp>

#include "links/http.hpp"
#include "links/tail_count.hpp"
#include "links/url.hpp"
#include "os/error.hpp"
#include "os/loop.hpp"

namespace tr::links {

enum class level_t : std::uint8_t { info, warning };

/// What a node gives its links.
struct context_t {
  os::loop_t& loop;
  net::router_t& router;
  hook_t<int, const char*> logger;
  std::uint32_t max_peers;
  std::int64_t handshake_timeout;
  /// Where the thread in a round may receive.
  mut_bytes_t scratch{};
  tail_count_t tails{};

  template <class... Args>
  void log(level_t level, const char* pattern, Args... args) const noexcept {
    if (!logger.fn) return;
    os::message_t message;
    message.format(pattern, args...);
    logger(static_cast<int>(level), message.text());
  }
};

/// A listener, a dialled link or a domain: something mounted, that makes connections.
class endpoint_t : public mem::list_node_t<> {
 public:
  /// Begins, once `mount` is set. Any thread.
  virtual void start() noexcept = 0;
  /// Closes its connections and disposes of itself. In a round, unless it never started.
  virtual void close() noexcept = 0;
  /// Why its link is not up. Any thread.
  [[nodiscard]] virtual os::message_t last_fault() noexcept { return {}; }

  /// What kind of peer a dialled link leads to; its rights are those of the URL.
  virtual void describe_peer(net::peer_traits_t& /*traits*/) const noexcept {}
  /// Where the handler of plain HTTP goes, if it can have one.
  [[nodiscard]] virtual http_slot_t* http_slot() noexcept { return nullptr; }

  url_t url;
  net::peer_ref_t mount;

 protected:
  endpoint_t() = default;
  ~endpoint_t() = default;

  /// For a listener: mounts its next client, under a name that it has not used.
  [[nodiscard]] result_t<net::peer_ref_t> mount_client(const net::peer_traits_t& traits) noexcept;

 private:
  std::uint64_t clients_named_ = 0;
};

/// One URL scheme. Both calls fail naming the cause.
struct kind_t {
  std::string_view scheme;
  result_t<endpoint_t*> (*listen)(context_t& context, const url_t& url) noexcept;
  result_t<endpoint_t*> (*connect)(context_t& context, const url_t& url) noexcept;
  /// The names of its options other than `allow`, separated by spaces. Others are refused.
  std::string_view options{};
};

}  // namespace tr::links
