#include "links/stream/channel.hpp"

#include "links/stream/connection.hpp"

namespace tr::links {

bool channel_t::encrypt_with(cipher_maker_t& ciphers) noexcept {
  cipher_.reset(ciphers.make(wire_));
  return cipher_ != nullptr;
}

void channel_t::start(connection_t& connection) noexcept {
  connection_ = &connection;
  if (cipher_) {
    receive({}, {});
  } else {
    on_secured();
  }
}

void channel_t::receive(mut_bytes_t bytes, mut_bytes_t spare) noexcept {
  if (!cipher_) {
    on_bytes(bytes);
    return;
  }
  for (bytes_t sealed = bytes; !has_ended();) {
    std::size_t size = 0;
    const char* fault = nullptr;
    bool is_secured = false;
    {
      const mem::guard_scope_t lock(favouring_guard());
      const std::size_t waiting = wire_.size();
      size = cipher_->open(sealed, spare);
      fault = cipher_->fault();
      is_secured = secured_ || cipher_->is_established();
      if (wire_.size() != waiting) flush();
    }
    if (std::exchange(secured_, is_secured) != is_secured) on_secured();
    if (size != 0 && !has_ended()) on_bytes(spare.first(size));
    if (fault) connection_->refuse(fault);
    if (size == 0 || size < spare.size()) return;
  }
}

bool channel_t::is_mid_message() noexcept {
  if (is_mid_frame()) return true;
  if (!cipher_) return false;
  const mem::guard_scope_t lock(favouring_guard());
  return cipher_->is_mid_record();
}

void channel_t::on_deadline() noexcept { connection_->close("the handshake took too long"); }

bool channel_t::refill(net::stream_queue_t& queue) noexcept {
  // Enough to share a system call, and little enough to stay in the cache.
  constexpr std::size_t kBytesPerWrite = std::size_t{256} << 10;
  if (unsent().empty()) {
    wire_.truncate(0);
    sent_ = 0;
    for (std::size_t room = kBytesPerWrite; room != 0 && !queue.empty();) {
      bytes_t piece;
      (void)queue.gather({&piece, 1});
      piece = piece.first(std::min(piece.size(), room));
      encode(piece);
      room -= piece.size();
      queue.consume(piece.size());
    }
  }
  seal();
  return !exhausted_;
}

void channel_t::seal() noexcept {
  if (plain_.empty()) return;
  if (!exhausted_ && !cipher_->seal({plain_.data(), plain_.size()})) exhausted_ = true;
  plain_.truncate(0);
}

void channel_t::say_goodbye() noexcept {
  put_goodbye();
  seal();
  if (cipher_) cipher_->finish();
}

void channel_t::reset() noexcept {
  plain_.reset();
  wire_.reset();
  sent_ = 0;
}

bool channel_t::has_ended() const noexcept { return connection_->has_ended(); }

bool channel_t::is_with_tracer() const noexcept { return cipher_ && cipher_->is_with_tracer(); }

std::string_view channel_t::certified_name() const noexcept {
  return cipher_ ? cipher_->certified_name() : std::string_view();
}

net::favouring_guard_t& channel_t::favouring_guard() const noexcept {
  return connection_->favouring_guard();
}

void channel_t::flush() noexcept { connection_->write_out_for_channel(); }

}  // namespace tr::links
