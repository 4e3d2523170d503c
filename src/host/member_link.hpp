#pragma once

#include "host/directory.hpp"
#include "links/shm/link.hpp"
#include "links/stream/connection.hpp"

namespace tr::host {

/// A socket to another member: greetings, then frames through shared memory or, where either end
/// cannot have it, on the socket itself. The end that dialled offers the memory. In a round.
class member_link_t final : public mem::list_node_t<>, os::watch_t, links::connection_owner_t {
 public:
  using side_t = links::shm::session_t::side_t;

  struct hooks_t {
    /// The other end has said who it is. Attach a peer, or close the link.
    hook_t<member_link_t&, const member_id_t&> on_greeting;
    /// The link lasts until the end of the round.
    hook_t<member_link_t&, const char*> on_closed;
  };

  /// Null on failure.
  static member_link_t* open(links::context_t& context, os::descriptor_t socket, side_t side,
                             hooks_t hooks) noexcept;
  member_link_t(links::context_t& context, os::descriptor_t socket, side_t side,
                hooks_t hooks) noexcept
      : context_(context), socket_(std::move(socket)), side_(side), hooks_(hooks) {}

  [[nodiscard]] bool is_attached() const noexcept { return shared_ || stream_; }

  /// False, having closed the link, on failure.
  bool greet(const member_id_t& self, bool may_share) noexcept;
  /// After both greetings. `pool` may be null.
  bool attach(net::peer_t& peer, const links::shm::pool_t* pool, os::descriptor_t& spare) noexcept;
  void close(const char* cause) noexcept;
  void on_dropped(const links::shm::pool_t::chunk_t& chunk) noexcept;

 private:
  void on_ready(std::uint32_t events) noexcept override;
  void on_timer() noexcept override;
  void on_round_end() noexcept override;
  void on_closed(links::connection_t& connection, const char* cause) noexcept override;
  void end(const char* cause) noexcept;
  void take_offer(const os::descriptor_t& file) noexcept;

  links::context_t& context_;
  os::descriptor_t socket_;  ///< until it is attached
  side_t side_;
  hooks_t hooks_;
  links::shm::mapping_t region_;
  const char* why_unshared_ = "that member could not have it";
  links::shm::link_t* shared_ = nullptr;
  links::connection_t* stream_ = nullptr;
  bool has_ended_ = false;
};

}  // namespace tr::host
