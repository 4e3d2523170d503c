#include "links/stream/socket.hpp"

#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

namespace tr::links {
namespace {

// Both ways of noticing a peer that lost power take under ten seconds.
constexpr int kKeepaliveIdleSeconds = 4;
constexpr int kKeepaliveProbes = 5;
constexpr unsigned kSilenceMs = 8000;
// TCP_RTO_MAX_MS, of Linux 6.15. Without it, a closed window is probed up to two minutes apart.
constexpr int kLongestRetryOption = 44;

bool set(int fd, int level, int option, int value) noexcept {
  return setsockopt(fd, level, option, &value, sizeof value) == 0;
}

}  // namespace

bool tune_socket(int fd) noexcept {
  constexpr int kLocalBufferBytes = 1 << 20;
  if (!set(fd, IPPROTO_TCP, TCP_NODELAY, 1)) {
    set(fd, SOL_SOCKET, SO_SNDBUF, kLocalBufferBytes);
    return false;
  }
  // Not TCP_USER_TIMEOUT, which would also drop a subscriber that is only stopped.
  set(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
  set(fd, IPPROTO_TCP, TCP_KEEPIDLE, kKeepaliveIdleSeconds);
  set(fd, IPPROTO_TCP, TCP_KEEPINTVL, 1);
  set(fd, IPPROTO_TCP, TCP_KEEPCNT, kKeepaliveProbes);
  set(fd, IPPROTO_TCP, kLongestRetryOption, kSilenceMs / 2);
  return true;
}

std::size_t unacknowledged_bytes(int fd) noexcept {
  int bytes = 0;
  ioctl(fd, SIOCOUTQ, &bytes);
  return static_cast<std::size_t>(bytes);
}

std::size_t segment_bytes(int fd) noexcept {
  int bytes = 0;
  socklen_t size = sizeof bytes;
  getsockopt(fd, IPPROTO_TCP, TCP_MAXSEG, &bytes, &size);
  return static_cast<std::size_t>(bytes > 0 ? bytes : 1);
}

bool has_gone_silent(int fd) noexcept {
  tcp_info info{};
  socklen_t size = sizeof info;
  if (getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &size) != 0) return false;
  return (info.tcpi_retransmits > 1 || info.tcpi_probes > 1) &&
         info.tcpi_last_ack_recv > kSilenceMs;
}

}  // namespace tr::links
