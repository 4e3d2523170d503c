#include "common/output.hpp"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "common/report.hpp"
#include "common/stop.hpp"

namespace tr::tools {

void output_t::flush() {
  write_all(buffer_);
  buffer_.clear();
}

void output_t::write_all(std::string_view bytes) {
  if (bytes.empty()) return;
  instant_t progressed = now();
  while (!bytes.empty() && !reader_gone_) {
    const ssize_t written = ::write(STDOUT_FILENO, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
      if (!bytes.empty()) progressed = now();
    } else if (errno == EPIPE) {
      reader_gone_ = true;
      request_stop(stop_t::reader_gone);
    } else if (errno != EINTR && errno != EAGAIN) {
      fail_with_errno("cannot write to stdout");
    } else if (now() - kGrace >= std::max(progressed, signalled_at())) {
      throw failure_t(exit_t::lost, "stopped with values unwritten: stdout is not being read");
    } else if (errno == EAGAIN) {
      pollfd room{STDOUT_FILENO, POLLOUT, 0};
      poll(&room, 1, -1);
    }
  }
}

}  // namespace tr::tools
