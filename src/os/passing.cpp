#include "os/passing.hpp"

#include <sys/socket.h>

#include <array>
#include <cstring>

namespace tr::os {
namespace {

struct envelope_t : msghdr {
  explicit envelope_t(bytes_t bytes) noexcept
      : msghdr{}, part{const_cast<std::byte*>(bytes.data()), bytes.size()} {
    msg_iov = &part;
    msg_iovlen = 1;
    msg_control = control.data();
    // Not CMSG_SPACE, whose padding would let a second descriptor in.
    msg_controllen = CMSG_LEN(sizeof(int));
  }

  iovec part;
  alignas(cmsghdr) std::array<std::byte, CMSG_SPACE(sizeof(int))> control{};
};

received_t receive(int socket, mut_bytes_t bytes, int flags) noexcept {
  envelope_t envelope(bytes);
  received_t received{};
  received.file = descriptor_t::open([&] {
    received.size = recvmsg(socket, &envelope, flags | MSG_CMSG_CLOEXEC | MSG_DONTWAIT);
    received.error = received.size < 0 ? errno : 0;
    const cmsghdr* rights = received.size > 0 ? CMSG_FIRSTHDR(&envelope) : nullptr;
    int file = -1;
    if (rights && rights->cmsg_type == SCM_RIGHTS && rights->cmsg_len == CMSG_LEN(sizeof file)) {
      std::memcpy(&file, CMSG_DATA(rights), sizeof file);
    }
    received.lost_file = received.size > 0 && (rights || (envelope.msg_flags & MSG_CTRUNC) != 0);
    return file;
  });
  received.lost_file &= !received.file;
  return received;
}

}  // namespace

bool send_with(int socket, bytes_t bytes, int file) noexcept {
  envelope_t envelope(bytes);
  cmsghdr* rights = CMSG_FIRSTHDR(&envelope);
  rights->cmsg_len = CMSG_LEN(sizeof file);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(rights), &file, sizeof file);
  if (file < 0) envelope.msg_controllen = 0;
  return sendmsg(socket, &envelope, MSG_NOSIGNAL | MSG_DONTWAIT) == std::ssize(bytes);
}

received_t receive_with(int socket, mut_bytes_t bytes) noexcept {
  return receive(socket, bytes, 0);
}

received_t peek_with(int socket, mut_bytes_t bytes) noexcept {
  return receive(socket, bytes, MSG_PEEK);
}

}  // namespace tr::os
