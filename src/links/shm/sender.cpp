#include "links/shm/sender.hpp"

#include <tracer/net/fwd_builder.hpp>

#include "links/shm/borrower.hpp"

namespace tr::links::shm {
namespace {

// Values wait in their backlogs before the ring is full, so that they need not join the stream.
constexpr std::size_t kReserve = 4 * kMaxRecordBytes;
constexpr std::size_t kBytesPerLook = std::size_t{64} << 10;
constexpr std::int64_t kTidyPeriod = os::kSecond / 2;

}  // namespace

sender_t::sender_t(context_t& context, session_t& session, const pool_t* pool,
                   os::watch_t& timer) noexcept
    : context_(context),
      session_(session),
      timer_(timer),
      ring_(session.lane_out(), session.signals_out()),
      next_look_(kBytesPerLook),
      overflow_(session.source),
      lender_(session, pool, context.router.limits().backlog) {}

void sender_t::send(const net::frame_t& frame) noexcept {
  if (fault_) [[unlikely]] {
    return;
  }
  if (overflow_.empty() && put(frame)) [[likely]] {
    if (ring_.written() < next_look_) return;
  } else if (!overflow_.push(frame)) {
    abort(net::kOutOfMemory);
  }
  look_at_ring();
}

inline void sender_t::commit(kind_t kind, std::size_t size, std::size_t split) noexcept {
  context_.loop.traffic.sent.store(true, std::memory_order_release);
  if (ring_.commit(kind, size, split)) wake_reader();
}

[[gnu::noinline]] void sender_t::wake_reader() noexcept {
  if (!session_.wake_peer()) abort(net::kOutOfMemory);
}

inline sender_t::lead_t sender_t::lead_of(const net::frame_t& frame) const noexcept {
  const wire::header_t header =
      frame.value && frame.run != 0 ? frame.value->header() : wire::header_t{};
  if (header != wire::header_t::of(wire::type_t::value, header.length) || !frame.tail.empty()) {
    return {frame.lead, false};
  }
  if (frame.run == open_run_) [[likely]] {
    return {{}, true};
  }
  const wire::header_t fwd{wire::type_t::fwd, static_cast<std::uint8_t>(frame.lead[1]), 0};
  return {frame.lead.first(frame.lead.size() - header.size()).subspan(fwd.size()), true};
}

inline std::byte* sender_t::reserve(std::size_t size) noexcept {
  return size <= kMaxRecordBytes ? ring_.reserve(size) : nullptr;
}

inline bool sender_t::put(const net::frame_t& frame) noexcept {
  if (frame.value && frame.value->is_linked() && put_loan(frame)) return true;
  const auto [lead, in_run] = lead_of(frame);
  const bytes_t payload = frame.payload();
  const std::size_t size = lead.size() + payload.size() + frame.tail.size();
  std::byte* to = reserve(size);
  if (!to) return false;
  if (!lead.empty()) to = copy_bytes(to, lead);
  to = copy_bytes(to, payload);
  if (in_run) [[likely]] {
    open_run_ = frame.run;
    commit(kind_t::value, size, lead.size());
  } else {
    copy_bytes(to, frame.tail);
    commit(kind_t::frame, size);
  }
  return true;
}

[[gnu::noinline]] bool sender_t::put_loan(const net::frame_t& frame) noexcept {
  // A loan that was published short is cheaper to copy, and then keeps no block in use.
  if (frame.value->header().length < config_t::kShareThresholdBytes) return false;
  const auto [lead, in_run] = lead_of(frame);
  const std::size_t size = lead.size() + sizeof(loan_t) + frame.tail.size();
  std::byte* to = reserve(size);
  const std::optional<loan_t> loan = to ? lender_.offer(*frame.value) : std::nullopt;
  if (!loan) return false;
  to = copy_bytes(copy_bytes(to, lead), frame.tail);
  std::memcpy(to, &*loan, sizeof *loan);
  if (in_run) open_run_ = frame.run;
  commit(in_run ? kind_t::value_on_loan : kind_t::loan, size, lead.size());
  ++loans_;
  lender_.hold(*frame.value, loan->ticket);
  tidy_later();
  return true;
}

[[gnu::noinline]] void sender_t::look_at_ring() noexcept {
  for (bool has_asked = false; !fault_;) {
    if (!ring_.refresh()) abort(kGarbage);
    const std::uint64_t before = ring_.written();
    fill_ring();
    congested_ = fault_ || !overflow_.empty() || ring_.room() < kReserve;
    if (!congested_ || fault_ || (has_asked && ring_.written() == before)) break;
    is_waiting_.store(true);
    // A reader in a burst naps without saying so.
    if (ring_.ask_for_room()) wake_reader();
    has_asked = true;
  }
  next_look_ = std::min(ring_.written() + kBytesPerLook, ring_.read() + kRingBytes - kReserve);
  tidy_later();
}

void sender_t::fill_ring() noexcept {
  if (fault_) return;
  lender_.tell_dropped([&](std::uint32_t number) {
    std::byte* to = ring_.reserve(sizeof number);
    if (to) wire::store(to, number);
    if (to) commit(kind_t::forget, sizeof number);
    return to != nullptr;
  });
  while (!overflow_.empty()) {
    const std::size_t size = std::min(overflow_.size(), kMaxRecordBytes);
    const std::uint64_t before = ring_.written();
    std::byte* to = ring_.reserve(size);
    if (!to) return;
    std::array<bytes_t, 16> pieces;
    std::size_t filled = 0;
    for (const bytes_t piece : std::span(pieces).first(overflow_.gather(pieces))) {
      const bytes_t part = piece.first(std::min(piece.size(), size - filled));
      copy_bytes(to + filled, part);
      filled += part.size();
    }
    overflow_.consume(filled);
    commit(kind_t::stream, filled);
    stream_overhead_ += ring_.written() - before - filled;
  }
}

void sender_t::resume() noexcept {
  is_waiting_.store(false);
  lender_.collect();
  look_at_ring();
}

void sender_t::tidy_later() noexcept {
  if (tidy_due_.load(std::memory_order_relaxed) != os::kNever) return;
  tidy_due_.store(os::now() + kTidyPeriod);
  context_.loop.schedule(timer_, tidy_due_.load());
}

void sender_t::tidy() noexcept {
  tidy_due_.store(os::kNever);
  if (fault_ || !ring_.refresh()) return;
  const std::uint64_t lately =
      ring_.written() - std::exchange(written_when_tidied_, ring_.written());
  if (overflow_.empty()) overflow_.reset();
  if (ring_.written() - written_when_shrunk_ >= kBytesPerLook) {
    if (lately < kRingBytes && ring_.room() == kRingBytes) {
      ring_.shrink();
      written_when_shrunk_ = ring_.written();
    } else {
      tidy_later();
    }
  }
  // Once the link is quiet, the reader is asked to say when it returns something.
  if (lately == 0 && !lender_.empty()) {
    is_waiting_.store(true);
    session_.signals_out().writer_awaits_returns.store(1, order::kAwait);
  }
  lender_.collect();
  if (lately != 0 && !lender_.empty()) tidy_later();
}

void sender_t::on_dropped(const pool_t::chunk_t& chunk) noexcept {
  if (lender_.mark_dropped(chunk)) look_at_ring();
}

std::uint64_t sender_t::arrived() const noexcept {
  (void)ring_.refresh();
  return ring_.read() - std::min(ring_.read(), stream_overhead_);
}

void sender_t::abort(const char* cause) noexcept {
  if (!fault_) fault_ = cause;
  congested_ = true;
  context_.loop.schedule(timer_, 0);
}

void sender_t::close() noexcept {
  if (!fault_) fault_ = "closed";
  congested_ = true;
  lender_.abandon();
}

}  // namespace tr::links::shm
