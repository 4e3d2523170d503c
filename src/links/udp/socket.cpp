#include "links/udp/socket.hpp"

#include <netinet/udp.h>
#include <sys/epoll.h>

namespace tr::links::udp {
namespace {

constexpr std::size_t kSlotBytes = std::size_t{64} << 10;
constexpr std::size_t kMostSlots = 16;
constexpr int kCallsPerRound = 16;
constexpr int kCallsToDrain = 4096;

template <class T>
bool set(int fd, int level, int option, const T& value) noexcept {
  return setsockopt(fd, level, option, &value, sizeof value) == 0;
}

// The kernel lowers the sizes to its own limits, and an old one hands over datagrams singly.
os::descriptor_t open_socket(int family) noexcept {
  constexpr int kBufferBytes = 4 << 20;
  os::descriptor_t opened = os::descriptor_t::open(
      [&] { return socket(family, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0); });
  if (opened) {
    set(opened.get(), SOL_SOCKET, SO_RCVBUF, kBufferBytes);
    set(opened.get(), SOL_SOCKET, SO_SNDBUF, kBufferBytes);
    set(opened.get(), SOL_UDP, UDP_GRO, 1);
  }
  return opened;
}

// An IPv6 group's interface may be given as its scope, and some groups need it there.
address_t scoped(address_t address, const group_options_t& options) noexcept {
  if (address.family() == AF_INET6 && options.interface != 0) {
    reinterpret_cast<sockaddr_in6*>(address.get())->sin6_scope_id = options.interface;
  }
  return address;
}

unsigned interface_of(const address_t& group, const group_options_t& options) noexcept {
  if (group.family() == AF_INET || options.interface != 0) return options.interface;
  return reinterpret_cast<const sockaddr_in6*>(group.get())->sin6_scope_id;
}

bool join(int fd, const address_t& group, const group_options_t& options) noexcept {
  const group_req request{interface_of(group, options), group.storage};
  // Otherwise it would hear the group on any interface where another program has joined it.
  if (group.family() == AF_INET) set(fd, IPPROTO_IP, IP_MULTICAST_ALL, 0);
  return set(fd, SOL_SOCKET, SO_REUSEADDR, 1) &&
         set(fd, group.family() == AF_INET ? IPPROTO_IP : IPPROTO_IPV6, MCAST_JOIN_GROUP, request);
}

bool aim_at(int fd, const address_t& group, const group_options_t& options) noexcept {
  const auto interface = static_cast<int>(interface_of(group, options));
  if (group.family() == AF_INET) {
    return set(fd, IPPROTO_IP, IP_MULTICAST_IF, ip_mreqn{{}, {}, interface}) &&
           set(fd, IPPROTO_IP, IP_MULTICAST_TTL, options.hops);
  }
  return set(fd, IPPROTO_IPV6, IPV6_MULTICAST_IF, interface) &&
         set(fd, IPPROTO_IPV6, IPV6_MULTICAST_HOPS, options.hops);
}

template <class T>
void add_control(msghdr& message, int level, int type, const T& value) noexcept {
  std::byte* end = static_cast<std::byte*>(message.msg_control) + message.msg_controllen;
  std::memset(end, 0, CMSG_SPACE(sizeof value));
  auto* header = reinterpret_cast<cmsghdr*>(end);
  header->cmsg_len = CMSG_LEN(sizeof value);
  header->cmsg_level = level;
  header->cmsg_type = type;
  std::memcpy(CMSG_DATA(header), &value, sizeof value);
  message.msg_controllen += CMSG_SPACE(sizeof value);
}

bundle_t unpack(mmsghdr& received, route_t& route) noexcept {
  msghdr& message = received.msg_hdr;
  route.remote_size = message.msg_namelen;
  auto segment = static_cast<int>(received.msg_len);
  for (cmsghdr* at = CMSG_FIRSTHDR(&message); at; at = CMSG_NXTHDR(&message, at)) {
    if (at->cmsg_level == SOL_UDP && at->cmsg_type == UDP_GRO) {
      std::memcpy(&segment, CMSG_DATA(at), sizeof segment);
    } else if (at->cmsg_level == IPPROTO_IP && at->cmsg_type == IP_PKTINFO) {
      std::memcpy(&route.local, CMSG_DATA(at) + offsetof(in_pktinfo, ipi_spec_dst),
                  sizeof(in_addr));
    } else if (at->cmsg_level == IPPROTO_IPV6 && at->cmsg_type == IPV6_PKTINFO) {
      std::memcpy(&route.local, CMSG_DATA(at), sizeof route.local);
    }
  }
  return {{static_cast<const std::byte*>(message.msg_iov->iov_base), received.msg_len},
          static_cast<std::size_t>(segment)};
}

}  // namespace

void address_message(msghdr& message, control_t& control, const route_t& route,
                     std::size_t segment) noexcept {
  message.msg_control = control.bytes.data();
  if (segment != 0) add_control(message, SOL_UDP, UDP_SEGMENT, static_cast<std::uint16_t>(segment));
  if (route.remote_size == 0) return;
  message.msg_name = const_cast<sockaddr_in6*>(&route.remote);
  message.msg_namelen = route.remote_size;
  if (route.remote.sin6_family == AF_INET) {
    in_pktinfo from{};
    std::memcpy(&from.ipi_spec_dst, &route.local, sizeof from.ipi_spec_dst);
    add_control(message, IPPROTO_IP, IP_PKTINFO, from);
  } else {
    add_control(message, IPPROTO_IPV6, IPV6_PKTINFO, in6_pktinfo{route.local, 0});
  }
}

int send_datagram(const route_t& route, bytes_t datagram) noexcept {
  iovec part{const_cast<std::byte*>(datagram.data()), datagram.size()};
  control_t control;
  msghdr message{};
  message.msg_iov = &part;
  message.msg_iovlen = 1;
  address_message(message, control, route, 0);
  return sendmsg(route.fd, &message, 0) < 0 ? errno : 0;
}

bool is_group(const address_t& address) noexcept {
  if (address.family() == AF_INET) {
    return IN_MULTICAST(
        ntohl(reinterpret_cast<const sockaddr_in*>(address.get())->sin_addr.s_addr));
  }
  return IN6_IS_ADDR_MULTICAST(&reinterpret_cast<const sockaddr_in6*>(address.get())->sin6_addr);
}

int socket_t::bind(address_t& address, bool only_own_family,
                   const group_options_t& options) noexcept {
  os::descriptor_t socket = open_socket(address.family());
  if (!socket) return errno;
  const int fd = socket.get();
  if (address.family() == AF_INET) {
    set(fd, IPPROTO_IP, IP_PKTINFO, 1);
  } else {
    set(fd, IPPROTO_IPV6, IPV6_V6ONLY, only_own_family ? 1 : 0);
    set(fd, IPPROTO_IPV6, IPV6_RECVPKTINFO, 1);
  }
  address = scoped(address, options);
  if ((is_group(address) && !join(fd, address, options)) ||
      ::bind(fd, address.get(), address.size) != 0 ||
      getsockname(fd, address.get(), &address.size) != 0) {
    return errno;
  }
  socket_ = std::move(socket);
  return 0;
}

int socket_t::connect(const address_t& address, const group_options_t& options) noexcept {
  os::descriptor_t socket = open_socket(address.family());
  if (!socket || (is_group(address) && !aim_at(socket.get(), address, options)) ||
      ::connect(socket.get(), scoped(address, options).get(), address.size) != 0) {
    return errno;
  }
  socket_ = std::move(socket);
  return 0;
}

bool socket_t::watch(os::loop_t& loop, mut_bytes_t scratch, receiver_t& receiver) noexcept {
  if (!socket_ || loop_) return true;
  if (!loop.add(fd(), *this, EPOLLIN)) return false;
  loop_ = &loop;
  scratch_ = scratch;
  receiver_ = &receiver;
  return true;
}

void socket_t::close() noexcept {
  if (os::loop_t* loop = std::exchange(loop_, nullptr)) loop->remove(fd());
  socket_ = {};
}

void socket_t::drain() noexcept { receive(kCallsToDrain); }

void socket_t::on_ready(std::uint32_t /*events*/) noexcept { receive(kCallsPerRound); }

void socket_t::receive(int most_calls) noexcept {
  const std::size_t slots = std::min(scratch_.size() / kSlotBytes, kMostSlots);
  std::array<mmsghdr, kMostSlots> messages;
  std::array<iovec, kMostSlots> parts;
  std::array<control_t, kMostSlots> controls;
  std::array<route_t, kMostSlots> routes;
  int error = 0;
  for (int calls = 0; calls < most_calls && loop_; ++calls) {
    for (std::size_t at = 0; at < slots; ++at) {
      routes[at] = {.fd = fd()};
      parts[at] = {&scratch_[at * kSlotBytes], kSlotBytes};
      messages[at] = {};
      msghdr& message = messages[at].msg_hdr;
      message.msg_name = &routes[at].remote;
      message.msg_namelen = sizeof(sockaddr_in6);
      message.msg_iov = &parts[at];
      message.msg_iovlen = 1;
      message.msg_control = &controls[at];
      message.msg_controllen = sizeof(control_t);
    }
    const int result = recvmmsg(fd(), messages.data(), static_cast<unsigned>(slots), 0, nullptr);
    if (result < 0) {
      if (errno == EAGAIN || errno == EINTR) break;
      // An error overtakes the datagrams that are waiting. EMSGSIZE only lowers the path's MTU.
      if (errno != EMSGSIZE) error = errno;
      most_calls = kCallsToDrain;
      continue;
    }
    loop_->traffic.received = true;
    const auto count = static_cast<std::size_t>(result);
    for (std::size_t at = 0; at < count && loop_; ++at) {
      const bundle_t bundle = unpack(messages[at], routes[at]);
      receiver_->on_datagrams(routes[at], bundle);
    }
    if (count < slots) break;
  }
  if (error != 0 && loop_) receiver_->on_error(error);
}

}  // namespace tr::links::udp
