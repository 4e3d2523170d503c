#pragma once

#include "links/endpoint.hpp"

namespace tr::links {

/// What every kind of dialled link does between attempts: it keeps the last cause, tells the log,
/// and lengthens the pause. The timer and `router_t::link_down` stay the dialler's. In a round.
class redial_t {
 public:
  static constexpr std::int64_t kFirstPause = 10 * os::kMillisecond;
  static constexpr std::int64_t kLongestPause = os::kSecond;

  redial_t(context_t& context, const endpoint_t& endpoint) noexcept;

  /// Any thread.
  [[nodiscard]] os::message_t last_fault() noexcept;

  void on_connected() noexcept;
  /// A link that was up has broken. `back_off` follows.
  void on_lost(const char* cause, bool for_good = false) noexcept;
  /// The other end turned a handshake down. `back_off` follows.
  void on_refused(const char* cause) noexcept;
  /// Returns how long to wait before the next attempt.
  [[nodiscard]] std::int64_t back_off(const char* cause) noexcept;

 private:
  context_t& context_;
  const endpoint_t& endpoint_;
  std::int64_t connected_at_ = 0;
  std::int64_t pause_ = 0;
  bool was_lost_ = false;

  os::mutex_t fault_mutex_;
  os::message_t fault_;
};

}  // namespace tr::links
