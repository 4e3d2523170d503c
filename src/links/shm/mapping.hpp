#pragma once

#include <tracer/mem/bytes.hpp>

#include "os/descriptor.hpp"

namespace tr::links::shm {

/// A memory file, mapped. It is sealed, so no process can shrink it under another. An empty one
/// stands for failure, and `errno` says why.
class mapping_t {
 public:
  enum class access_t : std::uint8_t { read, write };

  /// New zeros, which this process may write. Whoever is sent `file` gets the access of `others`.
  static mapping_t create(const char* name, std::size_t size, access_t others,
                          os::descriptor_t& file) noexcept;
  /// All of a file that another process sent.
  static mapping_t open(const os::descriptor_t& file, access_t access) noexcept;

  /// EAGAIN is the limit on locked memory, after mlockall.
  static bool is_out_of_room(int error) noexcept { return error == ENOMEM || error == EAGAIN; }

  mapping_t() = default;
  mapping_t(mapping_t&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
  mapping_t& operator=(mapping_t other) noexcept {
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~mapping_t();

  [[nodiscard]] mut_bytes_t bytes() const noexcept { return bytes_; }
  explicit operator bool() const noexcept { return !bytes_.empty(); }

  /// Keeps a forked child from holding on to the memory.
  void hide_from_children() const noexcept;

 private:
  mapping_t(int file, std::size_t size, access_t access) noexcept;

  mut_bytes_t bytes_;
};

}  // namespace tr::links::shm
