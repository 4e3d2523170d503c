#include <sys/socket.h>

#include <tracer/net/fwd_builder.hpp>

#include "links/stream/connection.hpp"
#include "links/stream/socket.hpp"

// A connection's sending side.
namespace tr::links {
namespace {

constexpr std::size_t kBatchBytes = std::size_t{256} << 10;
constexpr std::size_t kBytesPerLook = std::size_t{32} << 10;
constexpr std::size_t kPiecesPerWrite = 160;
constexpr std::int64_t kLongestHold = 40 * os::kMicrosecond;
constexpr std::int64_t kFirstTail = 50 * os::kMicrosecond;
constexpr std::int64_t kLaterTail = 250 * os::kMicrosecond;
// With many links in a burst, their tails would otherwise take all of the time.
constexpr std::int64_t kTailPerLink = 60 * os::kMicrosecond;
// Fewer frames than this in such a longer wait could as well have been written one by one.
constexpr std::uint32_t kFramesPerLongTail = 4;
constexpr std::int64_t kCheckupPeriod = os::kSecond / 2;

}  // namespace

void connection_t::send(const net::frame_t& frame) noexcept {
  if (pace_ == pace_t::broken) [[unlikely]] {
    return;
  }
  ++frames_since_tail_;
  if (!queue_.push(frame)) [[unlikely]] {
    abort(net::kOutOfMemory);
  } else if (queue_.size() >= next_look_) {
    look_at_batch();
  } else if (pace_ == pace_t::idle && frame.may_wait && context_.loop.is_in_round()) {
    hold_back();
  } else if (pace_ == pace_t::idle) {
    send_when_idle();
  }
}

void connection_t::hold_back() noexcept {
  if (written_ >= held_through_) held_until_ = context_.loop.round_start() + kLongestHold;
  held_through_ = accepted();
  context_.loop.start_polling(*this);
}

void connection_t::work() noexcept {
  context_.loop.stop_polling(*this);
  writes_at_round_end_ = true;
  context_.loop.at_round_end(*this);
}

// Values are let go only in a round, so what is still held is written in one.
bool connection_t::try_rest() noexcept {
  held_until_ = 0;
  const mem::guard_scope_t lock(favouring_guard());
  return written_ >= held_through_;
}

// While a burst fills batches by itself, the timer for its tail is kept just out of reach.
void connection_t::look_at_batch() noexcept {
  if (queue_.size() >= kBatchBytes) {
    // A short segment costs nearly as much as a full one, so in a burst it waits for the next
    // batch.
    const bool keeps_rest = pace_ == pace_t::batching && is_tcp_ && !channel_;
    if (pace_ != pace_t::blocked) write_out(keeps_rest ? queue_.size() % segment_bytes(fd()) : 0);
    congested_ = congested_ || queue_.size() >= kBatchBytes;
  } else if (pace_ == pace_t::idle) {
    send_when_idle();
  }
  next_look_ = std::min(queue_.size() + kBytesPerLook, kBatchBytes);
  if (pace_ != pace_t::batching) return;
  const std::int64_t time = os::now();
  if (tail_due_ - time > tail_ / 4) return;
  tail_due_ = time + tail_;
  context_.loop.postpone(*this, tail_due_);
}

void connection_t::send_when_idle() noexcept {
  os::loop_t& loop = context_.loop;
  // In a round the first frame is probably an answer. The others go together when it ends.
  if (loop.is_in_round()) {
    if (std::exchange(last_round_, loop.round_number()) != loop.round_number()) {
      write_out();
    } else {
      writes_at_round_end_ = true;
    }
    loop.at_round_end(*this);
    return;
  }

  if (burst_.write_if_lone(loop, [&] { write_out(); })) return;
  pace_ = pace_t::batching;
  frames_since_tail_ = 1;
  tail_ = kLaterTail;
  tail_due_ = os::now() + kFirstTail;
  next_look_ = kBytesPerLook;
  loop.schedule(*this, tail_due_);
}

ssize_t connection_t::write_bare(std::size_t most) noexcept {
  std::array<bytes_t, kPiecesPerWrite> pieces;
  std::array<iovec, kPiecesPerWrite> parts;
  msghdr message{};
  message.msg_iov = parts.data();
  for (const bytes_t piece : std::span(pieces).first(queue_.gather(pieces))) {
    const std::size_t size = std::min(piece.size(), most);
    if (size != 0) parts[message.msg_iovlen++] = {const_cast<std::byte*>(piece.data()), size};
    most -= size;
  }
  const ssize_t written = message.msg_iovlen == 1
                              ? ::send(fd(), parts[0].iov_base, parts[0].iov_len, MSG_NOSIGNAL)
                              : sendmsg(fd(), &message, MSG_NOSIGNAL);
  if (written > 0) {
    queue_.consume(static_cast<std::size_t>(written));
    written_ += static_cast<std::size_t>(written);
  }
  return written;
}

ssize_t connection_t::write_from_channel() noexcept {
  const std::size_t before = queue_.size();
  const bool has_memory = channel_->refill(queue_);
  written_ += before - queue_.size();
  if (!has_memory) {
    errno = ENOMEM;
    return -1;
  }
  const bytes_t unsent = channel_->unsent();
  const ssize_t written = ::send(fd(), unsent.data(), unsent.size(), MSG_NOSIGNAL);
  if (written > 0) channel_->consume(static_cast<std::size_t>(written));
  return written;
}

// While the socket is blocked its own event does this, and also wakes the backlogs.
void connection_t::write_out_for_channel() noexcept {
  if (pace_ != pace_t::blocked) write_out();
}

void connection_t::drop_buffers() noexcept {
  queue_.reset();
  if (channel_) channel_->reset();
}

void connection_t::write_out(std::size_t kept) noexcept {
  if (pace_ == pace_t::broken) return;
  while (queue_.size() > kept || (channel_ && channel_->has_output())) {
    if ((channel_ ? write_from_channel() : write_bare(queue_.size() - kept)) < 0) {
      on_write_error(errno);
      return;
    }
    context_.loop.traffic.sent.store(true, std::memory_order_relaxed);
    if (is_tcp_ && peer_ && next_checkup_ == os::kNever) {
      next_checkup_ = os::now() + kCheckupPeriod;
      context_.loop.schedule(*this, next_checkup_);
    }
  }
  if (finish_cause_) shutdown(fd(), SHUT_WR);
  if (pace_ == pace_t::blocked) {
    pace_ = pace_t::idle;
    congested_ = false;
    events_.want_output(false);
  }
}

void connection_t::on_write_error(int error) noexcept {
  if (error == EAGAIN || error == EINTR) {
    if (std::exchange(pace_, pace_t::blocked) != pace_t::blocked) {
      events_.want_output(true);
    }
  } else if (error == EPIPE || error == ECONNRESET) {
    // Its last frames, perhaps a goodbye, are still to be read; the end of them closes the link.
    pace_ = pace_t::broken;
    congested_ = true;
    drop_buffers();
    shutdown(fd(), SHUT_RD);
  } else {
    abort(os::describe_errno(error));
  }
}

void connection_t::abort(const char* cause) noexcept {
  if (!abort_cause_) abort_cause_ = cause;
  pace_ = pace_t::broken;
  congested_ = true;
  drop_buffers();
  context_.loop.schedule(*this, 0);
}

std::uint64_t connection_t::arrived() const noexcept {
  if (pace_ == pace_t::broken) return arrived_at_end_;
  std::uint64_t in_doubt = unacknowledged_bytes(fd());
  if (channel_) in_doubt = channel_t::most_records_in(in_doubt + channel_->unsent().size());
  return written_ - std::min(written_, in_doubt);
}

void connection_t::on_timer() noexcept {
  if (events_.is_lost()) {
    close(net::kOutOfMemory);
    return;
  }
  if (!peer_) {
    on_handshake_timer();
    return;
  }
  if (stall_check_ <= context_.loop.round_start()) check_for_stall();
  if (closed_) return;
  const char* cause = nullptr;
  {
    const mem::guard_scope_t lock(peer_->guard);
    if (pace_ == pace_t::batching) on_batch_timer();
    const std::int64_t time = context_.loop.round_start();
    if (next_checkup_ <= time) {
      next_checkup_ = unacknowledged_bytes(fd()) != 0 ? time + kCheckupPeriod : os::kNever;
      if (has_gone_silent(fd())) abort("the peer has stopped answering");
    }
    context_.loop.schedule(*this, std::min(next_checkup_, stall_check_));
    cause = abort_cause_;
  }
  if (cause) close(cause);
}

void connection_t::on_batch_timer() noexcept {
  const std::uint32_t least = tail_ > kLaterTail ? kFramesPerLongTail : 1;
  const bool goes_on = std::exchange(frames_since_tail_, 0) >= least;
  burst_detector_t::write_timed(context_.loop, [&] { write_out(); });
  if (pace_ != pace_t::batching) return;
  if (goes_on) {
    context_.tails.add(context_.loop);
    wrote_tail_ = true;
    context_.loop.at_round_end(*this);
    return;
  }
  // The burst may only be busy with other links, which the next send will see.
  pace_ = pace_t::idle;
  drop_buffers();
}

void connection_t::schedule_tail() noexcept {
  tail_ = std::max(kLaterTail, context_.tails.links() * kTailPerLink);
  tail_due_ = context_.loop.round_start() + tail_;
  next_look_ = kBytesPerLook;
  context_.loop.schedule(*this, tail_due_);
}

}  // namespace tr::links
