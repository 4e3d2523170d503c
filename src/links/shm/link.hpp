#pragma once

#include "links/shm/receiver.hpp"
#include "links/shm/sender.hpp"

namespace tr::links::shm {

/// Frames to and from one member, through a region that both map. The socket carries wake-ups and
/// descriptors, and ends when the member does. Every call is made in a round.
class link_t final : os::watch_t, os::polled_t {
 public:
  /// Null without memory. `pool` may be null. After `on_closed`, it lasts until the round ends.
  static link_t* open(context_t& context, os::descriptor_t socket, mapping_t region,
                      session_t::side_t side, const pool_t* pool, os::descriptor_t& spare,
                      hook_t<const char*> on_closed) noexcept;
  link_t(context_t& context, mem::ref_t<session_t> session, const pool_t* pool,
         os::descriptor_t& spare, hook_t<const char*> on_closed) noexcept;

  void attach(net::peer_t& peer) noexcept;
  void close(const char* cause) noexcept;
  void on_dropped(const pool_t::chunk_t& chunk) noexcept;

 private:
  void on_ready(std::uint32_t events) noexcept override;
  void on_timer() noexcept override;
  void on_round_end() noexcept override;

  [[nodiscard]] bool has_work(std::int64_t time) noexcept override;
  void work() noexcept override;
  [[nodiscard]] bool try_rest() noexcept override;

  std::size_t receive(std::size_t most) noexcept;
  void resume_sending() noexcept;
  [[nodiscard]] bool is_in_burst(std::int64_t time) noexcept;

  context_t& context_;
  mem::ref_t<session_t> session_;
  net::peer_ref_t peer_;
  hook_t<const char*> on_closed_;
  receiver_t receiver_;
  bool closed_ = false;

  bool last_was_one_way_ = false;
  std::int64_t next_look_ = 0;
  std::int64_t last_rest_ = 0;
  std::size_t records_since_rest_ = 0;
  unsigned close_rests_ = 0;
  std::int64_t nap_end_ = os::kNever;

  // The sending thread's lines stay apart from the receiving one's.
  [[maybe_unused]] std::array<std::byte, kApart> gap_{};
  sender_t sender_;
};

}  // namespace tr::links::shm
