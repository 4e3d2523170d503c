#pragma once

#include "links/stream/connection.hpp"
#include "links/stream/lookup.hpp"

namespace tr::links {

/// Keeps one peer connected: looks it up, tries each address in turn, and redials with backoff.
class dialler_t final : public endpoint_t, connection_owner_t, os::watch_t {
 public:
  /// Fails, naming the cause, on a URL that could never be dialled.
  static result_t<endpoint_t*> open(context_t& context, const url_t& url, locate_fn locate,
                                    disposed_t<channel_maker_t> channels = nullptr) noexcept;
  dialler_t(context_t& context, locate_fn locate) noexcept : context_(context), locate_(locate) {}

  void start() noexcept override;
  void close() noexcept override;
  [[nodiscard]] os::message_t last_fault() noexcept override;

 private:
  void on_timer() noexcept override;
  void on_ready(std::uint32_t events) noexcept override;
  void on_admitted(connection_t& connection, const net::peer_traits_t& traits) noexcept override;
  void on_refused(const char* cause) noexcept override;
  void on_closed(connection_t& connection, const char* cause) noexcept override;
  void on_round_end() noexcept override;

  void look_up() noexcept;
  void await_lookup() noexcept;
  void try_next_address(int last_error) noexcept;
  void abandon_attempt() noexcept;
  void on_connected() noexcept;
  void back_off(const char* cause) noexcept;

  context_t& context_;
  locate_fn locate_;
  disposed_t<channel_maker_t> channels_;  ///< null for bare frames
  mem::ref_t<lookup_t> lookup_;
  addresses_t addresses_;
  std::size_t next_address_ = 0;
  os::descriptor_t attempt_;
  connection_t* connection_ = nullptr;
  std::int64_t began_ = 0;  ///< the present lookup or connection
  std::int64_t pause_ = 0;
  bool was_lost_ = false;
  bool closing_ = false;
  bool has_given_up_ = false;

  os::mutex_t fault_mutex_;
  os::message_t fault_;
};

}  // namespace tr::links
