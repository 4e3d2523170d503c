#pragma once

#include "links/redial.hpp"
#include "links/stream/connection.hpp"
#include "links/stream/lookup.hpp"

namespace tr::links {

/// Keeps one peer connected: looks it up, tries each address in turn, and redials with backoff.
class dialler_t final : public endpoint_t, connection_owner_t, os::watch_t {
 public:
  /// Fails, naming the cause, on a URL that could never be dialled.
  static result_t<endpoint_t*> open(context_t& context, const url_t& url, locate_fn locate,
                                    disposed_t<channel_maker_t> channels = nullptr) noexcept;
  dialler_t(context_t& context, locate_fn locate) noexcept
      : context_(context), search_(locate), redial_(context, *this) {}

  void start() noexcept override;
  void close() noexcept override;
  [[nodiscard]] os::message_t last_fault() noexcept override { return redial_.last_fault(); }

 private:
  void on_timer() noexcept override;
  void on_ready(std::uint32_t events) noexcept override;
  void on_admitted(connection_t& connection, const net::peer_traits_t& traits) noexcept override;
  void on_refused(const char* cause) noexcept override { redial_.on_refused(cause); }
  void on_closed(connection_t& connection, const char* cause) noexcept override;
  void on_round_end() noexcept override;

  void look_up() noexcept;
  void try_next_address(int last_error) noexcept;
  void abandon_attempt() noexcept;
  void on_connected() noexcept;
  void back_off(const char* cause) noexcept;

  context_t& context_;
  address_search_t search_;
  redial_t redial_;
  disposed_t<channel_maker_t> channels_;  ///< null for bare frames
  os::descriptor_t attempt_;
  connection_t* connection_ = nullptr;
  bool closing_ = false;
  bool has_given_up_ = false;
};

}  // namespace tr::links
