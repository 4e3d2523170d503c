#include "links/serial/port.hpp"

// The kernel's own termios2 takes any rate, where glibc's takes only a list.
#include <asm/termbits.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/ioctl.h>

#include <algorithm>

#include "os/clock.hpp"

namespace tr::links::serial {
namespace {

std::unexpected<status_t> refuse(int error) noexcept {
  if (error == ENOENT) return std::unexpected(os::fail(status_t::not_found, "no such device"));
  if (error == EBUSY || error == EWOULDBLOCK) {
    return std::unexpected(
        os::fail(status_t::in_use, "another program has it; share it through a forwarding node"));
  }
  if (error == ENOTTY) {
    return std::unexpected(os::fail(status_t::invalid_argument, "it is not a serial port"));
  }
  return std::unexpected(os::fail(status_t::system, "%s%s", os::describe_errno(error),
                                  error == EACCES ? "; join the device's group" : ""));
}

}  // namespace

result_t<os::descriptor_t> open_port(const char* path, std::uint32_t baud) noexcept {
  os::descriptor_t port = os::descriptor_t::open(
      [&] { return open(path, O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC); });
  termios2 line{};
  if (!port || ioctl(port.get(), TCGETS2, &line) != 0 ||
      flock(port.get(), LOCK_EX | LOCK_NB) != 0) {
    return refuse(errno);
  }
  // Without HUPCL, closing leaves DTR alone, which on many boards is wired to reset.
  line.c_iflag = line.c_oflag = line.c_lflag = 0;
  line.c_cflag = CS8 | CREAD | CLOCAL | BOTHER;
  line.c_ispeed = line.c_ospeed = baud;
  line.c_cc[VMIN] = 1;
  line.c_cc[VTIME] = 0;
  if (ioctl(port.get(), TCSETS2, &line) != 0 || ioctl(port.get(), TCGETS2, &line) != 0 ||
      ioctl(port.get(), TCFLSH, TCIOFLUSH) != 0) {
    return refuse(errno);
  }
  // A driver that lacks a rate takes another and succeeds. No two ends work a twentieth apart.
  if (std::max(line.c_ospeed, baud) - std::min(line.c_ospeed, baud) > baud / 20) {
    return std::unexpected(os::fail(status_t::invalid_argument,
                                    "it cannot do %u baud, and offers %u", baud, line.c_ospeed));
  }
  return port;
}

void drain_port(int port, std::int64_t deadline) noexcept {
  constexpr timespec kStep{.tv_sec = 0, .tv_nsec = os::kMillisecond};
  for (int unsent = 0; ioctl(port, TIOCOUTQ, &unsent) == 0 && unsent > 0;) {
    if (os::now() >= deadline) {
      ioctl(port, TCFLSH, TCOFLUSH);
      return;
    }
    nanosleep(&kStep, nullptr);
  }
}

}  // namespace tr::links::serial
