#include <sys/socket.h>
#include <sys/uio.h>

#include <tracer/net/fwd_builder.hpp>

#include "links/stream/connection.hpp"

// A connection's receiving side.
namespace tr::links {

void connection_t::receive() noexcept {
  if (channel_) {
    receive_for_channel();
  } else {
    receive_bare();
  }
  ingress_.reset();
  if (!closed_) events_.note_input();
  if (stall_check_ == os::kNever) watch_for_stall();
}

void connection_t::deliver_first(bytes_t frame, graph::value_t* block) noexcept {
  if (!closed_ && peer_) ingress_.emplace(*peer_, context_.loop.round_start())(frame, block);
}

bool connection_t::note_read(ssize_t result) noexcept {
  if (result <= 0) {
    if (result == 0) close("the peer closed the connection");
    if (result < 0 && errno != EAGAIN && errno != EINTR) {
      const char* cause = os::describe_errno(errno);
      {
        const mem::guard_scope_t lock(favouring_guard());
        pace_ = pace_t::broken;
      }
      close(cause);
    }
    return false;
  }
  context_.loop.traffic.received = true;
  burst_.reset();
  bytes_since_then_ += static_cast<std::size_t>(result);
  return true;
}

void connection_t::receive_bare() noexcept {
  // After a large frame, reading only a little past it lets the next land in its own block too.
  constexpr std::size_t kLargeFrame = std::size_t{32} << 10;
  constexpr std::size_t kLookAhead = 256;
  constexpr int kReadsPerRound = 8;

  const auto sink = [&](bytes_t frame, graph::value_t* block) {
    expects_large_ = frame.size() >= kLargeFrame;
    deliver(frame, block);
  };
  for (int reads = 0; reads < kReadsPerRound && !closed_; ++reads) {
    const mut_bytes_t landing = reader_.landing();
    if (!landing.empty()) expects_large_ = reader_.gathered_length() >= kLargeFrame;
    const mut_bytes_t scratch =
        expects_large_ ? context_.scratch.first(kLookAhead) : context_.scratch;
    std::array<iovec, 2> parts{
        {{landing.data(), landing.size()}, {scratch.data(), scratch.size()}}};
    const ssize_t result = landing.empty() ? recv(fd(), scratch.data(), scratch.size(), 0)
                                           : readv(fd(), parts.data(), parts.size());
    if (!note_read(result)) return;

    const auto size = static_cast<std::size_t>(result);
    const std::size_t landed = std::min(size, landing.size());
    if (landed != 0) reader_.landed(landed, sink);
    const status_t status = reader_.feed(scratch.first(size - landed), sink);
    if (failed(status)) close(describe_read_failure(status));
    if (scratch.size() != kLookAhead || size < landing.size() + scratch.size()) return;
  }
}

void connection_t::receive_for_channel() noexcept {
  // Senders wait while this much is decrypted.
  constexpr std::size_t kSpareBytes = std::size_t{32} << 10;
  const mut_bytes_t room = context_.scratch.subspan(kSpareBytes);
  const ssize_t result = recv(fd(), room.data(), room.size(), 0);
  if (!note_read(result) || finish_cause_) return;
  channel_->receive(room.first(static_cast<std::size_t>(result)),
                    context_.scratch.first(kSpareBytes));
}

// Only a listener's clients are watched: a stranger must not hold its room with half a frame.
void connection_t::watch_for_stall() noexcept {
  stall_check_ = os::kNever;
  if (closed_ || !peer_ || peer_->kind != net::peer_t::kind_t::accepted) return;
  if (!(channel_ ? channel_->is_mid_message() : reader_.is_mid_frame())) return;
  frames_then_ = frames_;
  bytes_since_then_ = 0;
  stall_check_ = context_.loop.round_start() + context_.handshake_timeout;
  context_.loop.schedule(*this, stall_check_);
}

void connection_t::check_for_stall() noexcept {
  constexpr std::size_t kLeastProgress = 1024;
  receive();  // it may be this node that was held up
  const bool has_progressed = frames_ != frames_then_ || bytes_since_then_ >= kLeastProgress;
  watch_for_stall();
  if (stall_check_ != os::kNever && !has_progressed) close("it stalled in the middle of a frame");
}

const char* describe_read_failure(status_t status) noexcept {
  return status == status_t::too_large ? "it sent a frame over the size limit" : net::kOutOfMemory;
}

}  // namespace tr::links
