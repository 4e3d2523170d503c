#include <linux/can.h>
#include <linux/can/raw.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "links/can/socket.hpp"

// Alone in its file, so that the tests can link a simulated bus in its place.
namespace tr::links::can {
namespace {

template <class T>
bool set(int fd, int level, int option, const T& value) noexcept {
  return setsockopt(fd, level, option, &value, sizeof value) == 0;
}

bool configure(int fd, const settings_t& settings) noexcept {
  // A packet costs the kernel about 1 KiB, and the largest frame is 4095 of them.
  constexpr int kBufferBytes = 8 << 20;
  if (!set(fd, SOL_SOCKET, SO_RCVBUFFORCE, kBufferBytes))
    set(fd, SOL_SOCKET, SO_RCVBUF, kBufferBytes);
  const can_filter filter{
      CAN_EFF_FLAG | canid_t{settings.self.version} << packet_t::kVersionShift,
      CAN_EFF_FLAG | CAN_RTR_FLAG | canid_t{net::can::kLastVersion} << packet_t::kVersionShift};
  return set(fd, SOL_SOCKET, SO_RXQ_OVFL, 1) && set(fd, SOL_CAN_RAW, CAN_RAW_FD_FRAMES, 1) &&
         set(fd, SOL_CAN_RAW, CAN_RAW_FILTER, filter);
}

const char* bind_to_interface(int fd, const settings_t& settings) noexcept {
  ifreq request{};
  std::ranges::copy(settings.interface, request.ifr_name);
  if (ioctl(fd, SIOCGIFINDEX, &request) != 0) return "there is no such interface";
  sockaddr_can address{};
  address.can_family = AF_CAN;
  address.can_ifindex = request.ifr_ifindex;
  if (!configure(fd, settings) ||
      bind(fd, reinterpret_cast<sockaddr*>(&address), sizeof address) != 0) {
    return errno == ENODEV ? "it is not a CAN interface" : os::describe_errno(errno);
  }
  if (ioctl(fd, SIOCGIFFLAGS, &request) != 0 || (request.ifr_flags & IFF_UP) == 0) {
    return "the interface is down; bring it up with `ip link set`";
  }
  if (settings.self.sends_fd &&
      (ioctl(fd, SIOCGIFMTU, &request) != 0 || request.ifr_mtu < static_cast<int>(CANFD_MTU))) {
    return "the interface is not set up for CAN FD; do that, or leave out ?fd=1";
  }
  return nullptr;
}

}  // namespace

os::descriptor_t open_socket(const settings_t& settings, os::message_t& fault) noexcept {
  os::descriptor_t opened = os::descriptor_t::open(
      [] { return socket(PF_CAN, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, CAN_RAW); });
  const char* cause = nullptr;
  if (opened) {
    cause = bind_to_interface(opened.get(), settings);
  } else {
    cause = errno == EAFNOSUPPORT || errno == EPROTONOSUPPORT
                ? "this kernel has no SocketCAN; load the can-raw module"
                : os::describe_errno(errno);
  }
  if (!cause) return opened;
  fault.format("%s", cause);
  return {};
}

}  // namespace tr::links::can
