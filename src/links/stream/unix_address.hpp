#pragma once

#include <sys/un.h>

#include <cstddef>
#include <optional>
#include <string_view>

#include "links/stream/address.hpp"

namespace tr::links {

inline constexpr std::size_t kMaxSocketPath = sizeof(sockaddr_un::sun_path) - 1;

/// Nothing if the path is too long.
inline std::optional<address_t> unix_address(std::string_view path) noexcept {
  if (path.size() > kMaxSocketPath) return std::nullopt;
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  std::memcpy(address.sun_path, path.data(), path.size());
  return address_t::of(&address, offsetof(sockaddr_un, sun_path) + path.size() + 1);
}

}  // namespace tr::links
