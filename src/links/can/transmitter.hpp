#pragma once

#include <tracer/net/can/sender.hpp>

#include "links/can/socket.hpp"
#include "os/loop.hpp"

namespace tr::links::can {

/// A node's one queue for its bus, for any thread. Whoever adds to an empty queue writes at once.
/// A full interface never says when it has room, so then `owner`'s timer must call `retry`.
class transmitter_t {
 public:
  using account_t = net::can::sender_t::account_t;

  transmitter_t(mem::block_source_t& source, const settings_t& settings, os::loop_t& loop,
                os::watch_t& owner) noexcept;

  /// The socket to write to; -1, when there is none, drops all that is queued.
  void use(int socket) noexcept;

  /// Returns the bytes then queued for `account`; nothing without memory.
  [[nodiscard]] std::optional<std::size_t> send(number_t target, const net::frame_t& frame,
                                                account_t& account) noexcept;
  /// With no account, the node's own. Without memory it is lost, as it might be on the bus.
  void greet(number_t target, greeting_t greeting, account_t* account) noexcept;
  /// Does nothing while an earlier one waits.
  void say_hello() noexcept;
  [[nodiscard]] account_t balance(const account_t& account) noexcept;
  /// What is queued for it is still sent, or dropped.
  void close(account_t& account, bool still_sends) noexcept;

  struct state_t {
    bool is_empty;
    int error;               ///< the errno that has stopped it, if any
    std::int64_t stuck_for;  ///< how long the interface has taken nothing
  };
  state_t retry() noexcept;

 private:
  void write_out() noexcept;

  os::loop_t& loop_;
  os::watch_t& owner_;
  const bool switches_rate_;

  os::mutex_t mutex_;
  account_t hellos_;
  account_t unowned_;
  net::can::sender_t sender_;
  int socket_ = -1;
  int error_ = 0;
  std::int64_t blocked_since_ = 0;  ///< 0 while it is not
};

}  // namespace tr::links::can
