#include <tracer/net/fwd_builder.hpp>

#include "links/udp/session.hpp"

// A session's sending side. On an idle link the sender writes at once. When a thread spends most of
// its time writing, frames are appended, it writes each full batch, and a timer writes the tail.
namespace tr::links::udp {
namespace {

constexpr std::size_t kBatchFrames = 256;
constexpr std::size_t kBatchBytes = std::size_t{128} << 10;
constexpr std::int64_t kFirstTail = 50 * os::kMicrosecond;
constexpr std::int64_t kLaterTail = 200 * os::kMicrosecond;
// A listener's sessions share its socket, so each retries on a timer of its own.
constexpr std::int64_t kRetryWhenFull = os::kMillisecond;
constexpr std::size_t kMostAmplification = 3;

// EMSGSIZE is news of a smaller MTU, which the next try heeds.
bool is_passing(int error) noexcept {
  return error == EAGAIN || error == EINTR || error == ENOBUFS || error == ENOMEM ||
         error == EMSGSIZE;
}

}  // namespace

void session_t::send(const net::frame_t& frame) noexcept {
  const std::uint64_t stamp = last_sent_ != 0 ? last_sent_ += kNumberStep : 0;
  const bytes_t number = stamp != 0 ? std::as_bytes(std::span(&stamp, 1)) : bytes_t();
  accepted_ += number.size() + frame.size();
  if (pace_ == pace_t::broken) [[unlikely]] {
    return;
  }
  if (frame.size() > kMaxFrame) [[unlikely]] {
    abort("a frame for it does not fit in a datagram");
  } else if (!queue_.push(number, frame)) [[unlikely]] {
    abort(net::kOutOfMemory);
  } else if (pace_ == pace_t::rationed) {
    send_ration();
    if (queue_.size() > kBatchBytes) abort("it asked for too much before its address was checked");
  } else if (queue_.count() >= kBatchFrames || queue_.size() >= kBatchBytes) {
    if (pace_ != pace_t::blocked) write_out(queue_.count());
  } else if (pace_ == pace_t::idle) {
    send_when_idle();
  } else if (pace_ == pace_t::batching && context_.loop.is_in_round()) {
    // Credit has come back. The window is less than a batch, and would otherwise wait for the
    // timer.
    context_.loop.at_round_end(*this);
  }
}

void session_t::send_when_idle() noexcept {
  os::loop_t& loop = context_.loop;
  // In a round the first frame is probably an answer. The others go together when it ends.
  if (loop.is_in_round()) {
    if (std::exchange(last_round_, loop.round_number()) != loop.round_number()) {
      write_out(queue_.count());
    }
    loop.at_round_end(*this);
    return;
  }

  if (burst_.write_if_lone(loop, [&] { write_out(queue_.count()); })) return;
  pace_ = pace_t::batching;
  loop.schedule(*this, os::now() + kFirstTail);
}

void session_t::write_out(std::size_t count) noexcept {
  if (count == 0) return;
  const std::size_t before = queue_.size();
  const int error = queue_.send(route_, count);
  written_ += before - queue_.size();
  context_.loop.traffic.sent.store(true, std::memory_order_relaxed);
  if (error == 0) return;
  if (!is_passing(error)) {
    abort(os::describe_errno(error));
  } else if (pace_ != pace_t::rationed) {
    pace_ = pace_t::blocked;
    congested_ = true;
    context_.loop.schedule(*this, os::now() + kRetryWhenFull);
  }
}

void session_t::start_numbering() noexcept {
  const auto start = [&] { last_sent_ = first_number(peer_number_); };
  if (!peer_) {
    start();
    return;
  }
  const mem::guard_scope_t lock(peer_->guard);
  start();
}

void session_t::earn(std::size_t datagram) noexcept {
  const mem::guard_scope_t lock(peer_->guard);
  ration_ += kMostAmplification * cost_of(datagram);
}

// Enough is always left for a challenge.
void session_t::send_ration() noexcept {
  std::size_t count = 0;
  for (; count < queue_.count(); ++count) {
    const std::size_t cost = cost_of(queue_.size_of(count));
    if (ration_ < cost + cost_of(probe_t::kBytes)) break;
    ration_ -= cost;
  }
  write_out(count);
}

void session_t::send_now(const probe_t& probe) noexcept {
  if (role_ == role_t::group_member) return;
  if (is_rationed()) {
    const std::size_t cost = cost_of(probe.is_answer ? probe_t::kAnswerBytes : probe_t::kBytes);
    if (!peer_) return;
    const mem::guard_scope_t lock(peer_->guard);
    if (ration_ < cost) return;
    ration_ -= cost;
  }
  const int error = probe.send(route_, context_.router.source());
  if (error == 0 || is_passing(error) || closed_) return;
  abort_cause_.store(os::describe_errno(error));
  context_.loop.schedule(*this, 0);
}

void session_t::end_rationing() noexcept {
  const graph::section_t section;
  const mem::guard_scope_t lock(peer_->guard);
  if (pace_ != pace_t::rationed) return;
  pace_ = pace_t::blocked;
  on_pace_timer();
}

void session_t::stop_sending() noexcept {
  const graph::section_t section;
  const mem::guard_scope_t lock(peer_->guard);
  if (pace_ != pace_t::rationed) write_out(queue_.count());
  pace_ = pace_t::broken;
  congested_ = true;
}

void session_t::abort(const char* cause) noexcept {
  if (!abort_cause_.load()) abort_cause_.store(cause);
  pace_ = pace_t::broken;
  congested_ = true;
  queue_.reset();
  context_.loop.schedule(*this, 0);
}

void session_t::on_round_end() noexcept {
  const graph::section_t section;
  if (closed_) {
    mem::destroy(context_.router.source(), this);
    return;
  }
  const mem::guard_scope_t lock(peer_->guard);
  if (pace_ != pace_t::idle && pace_ != pace_t::batching) return;
  write_out(queue_.count());
  if (pace_ == pace_t::idle && queue_.empty()) queue_.reset();
}

void session_t::on_timer() noexcept {
  if (const char* cause = abort_cause_.load()) {
    owner_.on_failing();
    close(cause);
    return;
  }
  const graph::section_t section;
  const mem::guard_scope_t lock(peer_->guard);
  on_pace_timer();
}

void session_t::on_pace_timer() noexcept {
  if (pace_ == pace_t::blocked) {
    pace_ = pace_t::idle;
    congested_ = false;
    write_out(queue_.count());
    peer_->pump();
  } else if (pace_ == pace_t::batching) {
    if (std::exchange(accepted_at_timer_, accepted_) == accepted_) {
      pace_ = pace_t::idle;
      burst_.reset();
      queue_.reset();
      return;
    }
    write_out(queue_.count());
    context_.loop.schedule(*this, context_.loop.round_start() + kLaterTail);
  }
}

}  // namespace tr::links::udp
