#include "links/can/socket.hpp"

#include <linux/can.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cstdio>

namespace tr::links::can {
namespace {

// A classic frame is the first CAN_MTU bytes of an FD one.
struct batch_t {
  msghdr& message(std::size_t at, std::size_t size) noexcept {
    parts[at] = {&frames[at], size};
    messages[at] = {};
    messages[at].msg_hdr.msg_iov = &parts[at];
    messages[at].msg_hdr.msg_iovlen = 1;
    return messages[at].msg_hdr;
  }

  std::array<canfd_frame, kBatch> frames;
  std::array<iovec, kBatch> parts;
  std::array<mmsghdr, kBatch> messages;
};

struct alignas(cmsghdr) control_t {
  std::array<std::byte, CMSG_SPACE(sizeof(std::uint32_t))> bytes;
};

}  // namespace

// An abstract name belongs to the network namespace, as the interface does, and dies with its
// owner.
os::descriptor_t claim_number(const settings_t& settings) noexcept {
  sockaddr_un name{};
  name.sun_family = AF_UNIX;
  const int length =
      std::snprintf(&name.sun_path[1], sizeof name.sun_path - 1, "tracer-can/%s/%d/%d",
                    settings.interface.data(), settings.self.version, settings.self.node);
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + length);
  os::descriptor_t claim = os::open_stream_socket(AF_UNIX);
  if (!claim || bind(claim.get(), reinterpret_cast<sockaddr*>(&name), size) == 0) return claim;
  const int error = errno;
  claim = {};
  errno = error;
  return claim;
}

int send_packets(int socket, std::span<const packet_t> packets, bool switches_rate) noexcept {
  batch_t batch;
  for (std::size_t at = 0; at < packets.size(); ++at) {
    const packet_t& packet = packets[at];
    canfd_frame& frame = batch.frames[at] = {};
    frame.can_id = packet.id | CAN_EFF_FLAG;
    frame.len = packet.size;
    if (packet.is_fd && switches_rate) frame.flags = CANFD_BRS;
    std::memcpy(frame.data, packet.data.data(), packet.size);
    batch.message(at, packet.is_fd ? CANFD_MTU : CAN_MTU);
  }
  const int sent =
      sendmmsg(socket, batch.messages.data(), static_cast<unsigned>(packets.size()), MSG_NOSIGNAL);
  return sent < 0 ? -errno : sent;
}

int receive_packets(int socket, std::span<arrival_t, kBatch> out) noexcept {
  batch_t batch;
  std::array<control_t, kBatch> controls;
  for (std::size_t at = 0; at < kBatch; ++at) {
    msghdr& message = batch.message(at, CANFD_MTU);
    message.msg_control = &controls[at];
    message.msg_controllen = sizeof(control_t);
  }
  const int count = recvmmsg(socket, batch.messages.data(), kBatch, 0, nullptr);
  for (int at = 0; at < count; ++at) {
    if (batch.messages[at].msg_len < CAN_MTU) return at != 0 ? at : -ENETDOWN;
    const canfd_frame& frame = batch.frames[at];
    packet_t& packet = out[at].packet;
    packet.id = frame.can_id & CAN_EFF_MASK;
    packet.is_fd = batch.messages[at].msg_len == CANFD_MTU;
    packet.size = std::min<std::uint8_t>(frame.len, packet.is_fd ? CANFD_MAX_DLEN : CAN_MAX_DLEN);
    std::memcpy(packet.data.data(), frame.data, packet.size);
    out[at].dropped = 0;
    const cmsghdr* control = CMSG_FIRSTHDR(&batch.messages[at].msg_hdr);
    if (control && control->cmsg_type == SO_RXQ_OVFL) {
      std::memcpy(&out[at].dropped, CMSG_DATA(control), sizeof out[at].dropped);
    }
  }
  return count < 0 ? -errno : count;
}

}  // namespace tr::links::can
