#pragma once

#include <sys/types.h>

#include <tracer/mem/bytes.hpp>

#include "os/descriptor.hpp"

// Descriptors across a Unix socket. Neither call waits.
namespace tr::os {

/// Sends `bytes`, and `file` with them unless it is negative. False unless they all went.
bool send_with(int socket, bytes_t bytes, int file) noexcept;

struct received_t {
  ssize_t size;  ///< as from recv
  int error;
  descriptor_t file;
  bool lost_file;  ///< one was sent, and this process had no room for it
};
received_t receive_with(int socket, mut_bytes_t bytes) noexcept;
/// The same, but it all stays on the socket, so that a lost file can be asked for again.
received_t peek_with(int socket, mut_bytes_t bytes) noexcept;

}  // namespace tr::os
