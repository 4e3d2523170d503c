#pragma once

#include <cerrno>
#include <mutex>
#include <utility>

#include "os/mutex.hpp"

namespace tr::os {

/// An owned descriptor. A forked child closes every one, or it would hide its parent's death.
class descriptor_t {
 public:
  descriptor_t() = default;
  descriptor_t(descriptor_t&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  descriptor_t& operator=(descriptor_t other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~descriptor_t();

  /// Owns what `create`, a call that does not block, returns. If it is empty, `errno` says why.
  template <class Create>
  static descriptor_t open(Create create) noexcept {
    descriptor_t opened;
    int error = 0;
    {
      const std::lock_guard lock(table_mutex_);
      opened.fd_ = track(create());
      error = errno;
    }
    errno = error;
    return opened;
  }

  [[nodiscard]] int get() const noexcept { return fd_; }
  explicit operator bool() const noexcept { return fd_ >= 0; }

  static void before_fork() noexcept { table_mutex_.lock(); }
  static void after_fork(bool in_child) noexcept;

 private:
  static int track(int fd) noexcept;

  static inline constinit mutex_t table_mutex_;
  int fd_ = -1;
};

descriptor_t open_epoll() noexcept;
descriptor_t open_eventfd() noexcept;
descriptor_t open_stream_socket(int family) noexcept;

}  // namespace tr::os
