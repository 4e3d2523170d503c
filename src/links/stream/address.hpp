#pragma once

#include <sys/socket.h>

#include <array>
#include <cstring>
#include <span>

namespace tr::links {

struct address_t {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;

  static address_t of(const void* address, std::size_t size) noexcept {
    address_t copy{.size = static_cast<socklen_t>(size)};
    std::memcpy(&copy.storage, address, size);
    return copy;
  }
  [[nodiscard]] int family() const noexcept { return storage.ss_family; }
  [[nodiscard]] sockaddr* get() noexcept { return reinterpret_cast<sockaddr*>(&storage); }
  [[nodiscard]] const sockaddr* get() const noexcept {
    return reinterpret_cast<const sockaddr*>(&storage);
  }
  bool operator==(const address_t& other) const noexcept {
    return size == other.size && std::memcmp(&storage, &other.storage, size) == 0;
  }
};

/// Where a name leads, best first.
class addresses_t {
 public:
  static constexpr std::size_t kMost = 8;

  void add(const address_t& address) noexcept {
    if (count_ < kMost) all_[count_++] = address;
  }
  [[nodiscard]] std::span<address_t> all() noexcept { return {all_.data(), count_}; }

 private:
  std::array<address_t, kMost> all_{};
  std::size_t count_ = 0;
};

}  // namespace tr::links
