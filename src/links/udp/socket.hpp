#pragma once

#include <netinet/in.h>

#include <algorithm>
#include <tracer/mem/bytes.hpp>

#include "links/stream/address.hpp"
#include "os/loop.hpp"

namespace tr::links::udp {

/// What IPv4 carries. IPv6 would take 20 bytes more, but a name may lead to either.
inline constexpr std::size_t kMaxDatagram = 65507;
/// Between Tracer nodes a frame follows its number, a u64 whose first byte, unlike a TLV's, is 0.
inline constexpr std::size_t kNumberBytes = 8;
inline constexpr std::size_t kMaxFrame = kMaxDatagram - kNumberBytes;

inline bool is_numbered(bytes_t datagram) noexcept {
  return datagram.size() > kNumberBytes && datagram[0] == std::byte{};
}

/// Where a datagram came from, and the address that it was sent to, which an answer must come from.
/// It has no padding, so its bytes are a key.
struct route_t {
  sockaddr_in6 remote{};  ///< or a sockaddr_in; unset to send on a connected socket
  in6_addr local{};       ///< or an in_addr
  socklen_t remote_size = 0;
  int fd = -1;
};

/// Room for a message's control data: its local address and the size of its datagrams.
struct alignas(cmsghdr) control_t {
  std::array<std::byte, CMSG_SPACE(sizeof(in6_pktinfo)) + CMSG_SPACE(sizeof(int))> bytes;
};

/// Addresses `message`. Unless `segment` is 0, the kernel cuts it into datagrams of that size.
void address_message(msghdr& message, control_t& control, const route_t& route,
                     std::size_t segment) noexcept;
/// Sends one datagram, or loses it as the network might. Returns an errno.
int send_datagram(const route_t& route, bytes_t datagram) noexcept;

bool is_group(const address_t& address) noexcept;

/// One sender's datagrams, back to back. Only the last may be shorter than `segment`.
struct bundle_t {
  bytes_t bytes;
  std::size_t segment;

  [[nodiscard]] bool empty() const noexcept { return bytes.empty(); }
  [[nodiscard]] bytes_t front() const noexcept {
    return bytes.first(std::min(segment, bytes.size()));
  }
  void pop_front() noexcept { bytes = bytes.subspan(front().size()); }
};

class receiver_t {
 public:
  virtual void on_datagrams(const route_t& route, bundle_t bundle) noexcept = 0;
  /// The network reported `error`, and all that came before it has been received.
  virtual void on_error(int /*error*/) noexcept {}

 protected:
  ~receiver_t() = default;
};

struct group_options_t {
  unsigned interface = 0;  ///< 0 leaves it to the routing table
  int hops = 1;
};

/// A UDP socket, which hands what it receives to a receiver in a round.
class socket_t final : public os::watch_t {
 public:
  // Both return an errno, and use `options` only if the address is a group's.
  /// The address then holds the port that was given.
  [[nodiscard]] int bind(address_t& address, bool only_own_family,
                         const group_options_t& options) noexcept;
  [[nodiscard]] int connect(const address_t& address, const group_options_t& options) noexcept;

  [[nodiscard]] int fd() const noexcept { return socket_.get(); }
  /// Does nothing unless it is open and unwatched. False, with `errno` set, on failure.
  [[nodiscard]] bool watch(os::loop_t& loop, mut_bytes_t scratch, receiver_t& receiver) noexcept;
  /// Receives what is waiting, ahead of a close.
  void drain() noexcept;
  void close() noexcept;

 private:
  void on_ready(std::uint32_t events) noexcept override;
  void receive(int most_calls) noexcept;

  os::descriptor_t socket_;
  os::loop_t* loop_ = nullptr;
  mut_bytes_t scratch_;
  receiver_t* receiver_ = nullptr;
};

}  // namespace tr::links::udp
