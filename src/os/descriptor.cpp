#include "os/descriptor.hpp"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <bitset>

namespace tr::os {
namespace {

// The kernel's usual ceiling. Only the pages in use take memory.
constinit std::bitset<std::size_t{1} << 20> owned;
constinit int highest = -1;

}  // namespace

descriptor_t::~descriptor_t() {
  if (fd_ < 0) return;
  const int error = errno;
  {
    const std::lock_guard lock(table_mutex_);
    owned[fd_] = false;
    ::close(fd_);
  }
  errno = error;
}

int descriptor_t::track(int fd) noexcept {
  if (fd < 0) return -1;
  if (static_cast<std::size_t>(fd) >= owned.size()) {
    ::close(fd);
    errno = EMFILE;
    return -1;
  }
  owned[fd] = true;
  highest = std::max(highest, fd);
  return fd;
}

void descriptor_t::after_fork(bool in_child) noexcept {
  for (int fd = 0; in_child && fd <= highest; ++fd) {
    if (owned[fd]) ::close(fd);
    owned[fd] = false;
  }
  table_mutex_.unlock();
}

descriptor_t open_epoll() noexcept {
  return descriptor_t::open([] { return epoll_create1(EPOLL_CLOEXEC); });
}

descriptor_t open_eventfd() noexcept {
  return descriptor_t::open([] { return eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK); });
}

descriptor_t open_stream_socket(int family) noexcept {
  return descriptor_t::open(
      [&] { return socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0); });
}

}  // namespace tr::os
