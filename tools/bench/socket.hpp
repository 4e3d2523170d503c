// Blocking stream sockets, for the control channel and the raw-socket floor. Failures throw.
#pragma once

#include <unistd.h>

#include <cstddef>
#include <string>
#include <utility>

namespace tr::bench {

/// Throws with errno's text if `result` is negative.
long check_errno(long result, const std::string& what);

class socket_t {
 public:
  socket_t() = default;
  socket_t(socket_t&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  socket_t& operator=(socket_t&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~socket_t() {
    if (fd_ >= 0) close(fd_);
  }

  static socket_t listen_tcp(const std::string& host, const std::string& port);
  static socket_t dial_tcp(const std::string& host, const std::string& port);
  static socket_t listen_unix(const std::string& path);
  static socket_t dial_unix(const std::string& path);
  static std::pair<socket_t, socket_t> pair();

  socket_t accept() const;
  void write(const void* data, std::size_t len) const;

  /// This end's host and port, in digits.
  std::pair<std::string, std::string> local_address() const;
  int fd() const { return fd_; }

 private:
  explicit socket_t(long fd) : fd_(static_cast<int>(fd)) {}
  static socket_t open_tcp(const std::string& host, const std::string& port, bool listens);
  static socket_t open_unix(const std::string& path, bool listens);

  int fd_ = -1;
};

}  // namespace tr::bench
