#pragma once

#include <sys/random.h>
#include <unistd.h>

#include "os/clock.hpp"

namespace tr::os {

/// Random bits, without waiting: early in boot they are only the clock and the pid.
inline std::uint64_t random_bits() noexcept {
  std::uint64_t bits = 0;
  (void)!getrandom(&bits, sizeof bits, GRND_NONBLOCK);
  return bits ^ static_cast<std::uint64_t>(now()) ^ (static_cast<std::uint64_t>(getpid()) << 24);
}

}  // namespace tr::os
