#pragma once

#include "links/endpoint.hpp"
#include "links/stream/address.hpp"

namespace tr::links {

/// One listening socket, which hands its new connections to a hook in a round.
class acceptor_t final : public os::watch_t {
 public:
  /// Binds and listens; the address then holds the port that was given. Returns an errno.
  [[nodiscard]] int bind(address_t& address, bool only_own_family = false) noexcept;
  void start(context_t& context, hook_t<os::descriptor_t&> on_accepted) noexcept;
  /// In a round, if it was started.
  void close() noexcept;

  /// Runs when a client is waiting and the process has no descriptor for it.
  hook_t<> on_exhausted;

 private:
  void on_ready(std::uint32_t events) noexcept override;
  void on_timer() noexcept override;
  void rest(int error) noexcept;

  context_t* context_ = nullptr;
  os::descriptor_t socket_;
  hook_t<os::descriptor_t&> on_accepted_;
  bool resting_ = false;
};

}  // namespace tr::links
