#include "links/can/transmitter.hpp"

namespace tr::links::can {
namespace {

// The usual queue of ten packets lasts a millisecond on the fastest bus.
constexpr std::int64_t kSoonestRetry = os::kMillisecond / 2;
constexpr std::int64_t kLatestRetry = 50 * os::kMillisecond;
// Goodbyes must not pile up behind an interface that is stuck.
constexpr std::size_t kMostUnownedBytes = std::size_t{64} << 10;

bool is_passing(int error) noexcept {
  return error == ENOBUFS || error == EAGAIN || error == ENOMEM || error == EINTR;
}

}  // namespace

transmitter_t::transmitter_t(mem::block_source_t& source, const settings_t& settings,
                             os::loop_t& loop, os::watch_t& owner) noexcept
    : loop_(loop),
      owner_(owner),
      switches_rate_(settings.switches_rate),
      sender_(source, settings.self, as_bytes(settings.name.data())) {}

void transmitter_t::use(int socket) noexcept {
  const std::lock_guard lock(mutex_);
  sender_.clear();
  socket_ = socket;
  error_ = 0;
  blocked_since_ = 0;
}

std::optional<std::size_t> transmitter_t::send(number_t target, const net::frame_t& frame,
                                               account_t& account) noexcept {
  const std::lock_guard lock(mutex_);
  if (!sender_.push(target, frame, account)) return std::nullopt;
  if (blocked_since_ == 0) write_out();
  return account.queued();
}

void transmitter_t::greet(number_t target, greeting_t greeting, account_t* account) noexcept {
  const std::lock_guard lock(mutex_);
  if (!account && unowned_.queued() > kMostUnownedBytes) return;
  (void)sender_.push_hello(target, greeting.text(), account ? *account : unowned_);
  if (blocked_since_ == 0) write_out();
}

void transmitter_t::say_hello() noexcept {
  const std::lock_guard lock(mutex_);
  if (hellos_.queued() == 0 && sender_.push_hello(hellos_) && blocked_since_ == 0) write_out();
}

transmitter_t::account_t transmitter_t::balance(const account_t& account) noexcept {
  const std::lock_guard lock(mutex_);
  return account;
}

void transmitter_t::close(account_t& account, bool still_sends) noexcept {
  const std::lock_guard lock(mutex_);
  sender_.close(account, still_sends ? &unowned_ : nullptr);
}

transmitter_t::state_t transmitter_t::retry() noexcept {
  const std::lock_guard lock(mutex_);
  write_out();
  return {sender_.empty(), error_, blocked_since_ != 0 ? os::now() - blocked_since_ : 0};
}

void transmitter_t::write_out() noexcept {
  std::array<packet_t, kBatch> packets;
  while (socket_ >= 0 && error_ == 0) {
    const std::size_t count = sender_.peek(packets);
    const int sent =
        count != 0 ? send_packets(socket_, std::span(packets).first(count), switches_rate_) : 0;
    if (sent < 0) {
      const std::int64_t now = os::now();
      if (blocked_since_ == 0) blocked_since_ = now;
      if (!is_passing(-sent)) error_ = -sent;
      loop_.schedule(owner_,
                     now + std::clamp((now - blocked_since_) / 2, kSoonestRetry, kLatestRetry));
      return;
    }
    blocked_since_ = 0;
    if (count == 0) return;
    sender_.pop(static_cast<std::size_t>(sent));
  }
}

}  // namespace tr::links::can
