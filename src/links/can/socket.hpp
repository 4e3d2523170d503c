#pragma once

#include "links/can/settings.hpp"
#include "os/descriptor.hpp"
#include "os/error.hpp"

namespace tr::links::can {

/// The most packets in one system call.
inline constexpr std::size_t kBatch = 64;

/// A raw socket on the interface, for the extended data frames of this version. Otherwise it is
/// empty, and `fault` says why.
os::descriptor_t open_socket(const settings_t& settings, os::message_t& fault) noexcept;

/// Keeps other nodes on this machine from the same number. If it is empty, `errno` says why.
os::descriptor_t claim_number(const settings_t& settings) noexcept;

// Both return how many packets, or minus an errno.
int send_packets(int socket, std::span<const packet_t> packets, bool switches_rate) noexcept;

struct arrival_t {
  packet_t packet;
  std::uint32_t dropped;  ///< by the socket, in all, before this one
};
int receive_packets(int socket, std::span<arrival_t, kBatch> out) noexcept;

}  // namespace tr::links::can
