#pragma once

#include <tracer/mem/list.hpp>
#include <tracer/net/can/packet.hpp>
#include <tracer/net/link.hpp>

namespace tr::net::can {

/// All that one node has to send, as packets in order. A packet stays until it is popped, so a full
/// controller loses nothing. Its owner supplies the lock.
class sender_t {
 public:
  /// One party's share of the queue, in bytes of frames and of hellos.
  struct account_t {
    [[nodiscard]] std::size_t queued() const noexcept {
      return static_cast<std::size_t>(accepted - settled);
    }

    std::uint64_t accepted = 0;
    std::uint64_t settled = 0;  ///< sent, or dropped
  };

  /// `name`, of up to 1024 bytes, goes in every advertise, and must outlive the sender.
  sender_t(mem::block_source_t& source, identity_t self, bytes_t name = {}) noexcept
      : source_(source), self_(self), name_(name) {}
  sender_t(const sender_t&) = delete;
  sender_t& operator=(const sender_t&) = delete;
  ~sender_t() { clear(); }

  /// Queues a copy of the frame. False without memory, or if it is over `identity_t::max_frame`.
  [[nodiscard]] bool push(number_t target, const frame_t& frame, account_t& account) noexcept;
  [[nodiscard]] bool push_hello(account_t& account) noexcept {
    return push_hello(kEveryone, name_, account);
  }
  [[nodiscard]] bool push_hello(number_t target, bytes_t name, account_t& account) noexcept {
    return add({.first_id = self_.id(0), .target = target}, name, account) != nullptr;
  }

  [[nodiscard]] bool empty() const noexcept { return queue_.empty(); }
  /// Fills `out` with the next packets, and returns how many there are.
  [[nodiscard]] std::size_t peek(std::span<packet_t> out) const noexcept;
  /// The controller has taken so many of them.
  void pop(std::size_t count) noexcept;

  /// Has what is queued for `account` charged to `heir`, or with none, drops it.
  void close(account_t& account, account_t* heir) noexcept;
  void clear() noexcept;

 private:
  /// Its block goes on with the advertise, the name and the frame.
  struct entry_t : mem::list_node_t<> {
    [[nodiscard]] std::size_t head_bytes() const noexcept {
      return advertise_t::kBytes + advertise.name_size;
    }
    [[nodiscard]] std::size_t head_packets() const noexcept {
      return slices_for(head_bytes(), kClassicBytes);
    }
    [[nodiscard]] std::size_t packets() const noexcept { return head_packets() + advertise.slices; }
    [[nodiscard]] std::size_t bytes() const noexcept { return head_bytes() + advertise.length; }

    advertise_t advertise;
    account_t* account = nullptr;
    std::size_t popped = 0;
  };

  /// Returns where the frame goes, or null.
  std::byte* add(advertise_t advertise, bytes_t name, account_t& account) noexcept;
  void cut(const entry_t& entry, std::size_t index, packet_t& out) const noexcept;
  void remove(entry_t& entry) noexcept;

  mem::block_source_t& source_;
  identity_t self_;
  bytes_t name_;
  mem::list_t<entry_t> queue_;
  std::size_t next_endpoint_ = 1;
};

}  // namespace tr::net::can
