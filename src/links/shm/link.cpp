#include "links/shm/link.hpp"

#include <sys/epoll.h>

namespace tr::links::shm {
namespace {

constexpr std::size_t kBytesPerTurn = std::size_t{64} << 10;
// A reader on the heels of a streaming writer would take each line from it several times.
constexpr std::int64_t kShortestPause = 2 * os::kMicrosecond;
constexpr std::int64_t kPausePerRecord = 100;
constexpr std::int64_t kLongestPause = 12 * os::kMicrosecond;

// A reader that is woken for every few records, as it is on a shared core, naps instead.
constexpr std::int64_t kCloseRest = 30 * os::kMicrosecond;
constexpr unsigned kCloseRestsInBurst = 4;
constexpr std::int64_t kNap = 150 * os::kMicrosecond;
constexpr std::size_t kRecordsPerNap = 8;

}  // namespace

link_t* link_t::open(context_t& context, os::descriptor_t socket, mapping_t region,
                     session_t::side_t side, const pool_t* pool, os::descriptor_t& spare,
                     hook_t<const char*> on_closed) noexcept {
  mem::block_source_t& source = context.router.source();
  region.hide_from_children();
  const auto session = mem::ref_t<session_t>::adopt(
      mem::create<session_t>(source, source, std::move(region), std::move(socket), side));
  link_t* link =
      session ? mem::create<link_t>(source, context, session, pool, spare, on_closed) : nullptr;
  if (link && context.loop.add(session->fd(), *link, EPOLLIN)) return link;
  mem::destroy(source, link);
  return nullptr;
}

link_t::link_t(context_t& context, mem::ref_t<session_t> session, const pool_t* pool,
               os::descriptor_t& spare, hook_t<const char*> on_closed) noexcept
    : context_(context),
      session_(std::move(session)),
      on_closed_(on_closed),
      receiver_(*session_, context.scratch, &spare),
      sender_(context, *session_, pool, *this) {}

void link_t::attach(net::peer_t& peer) noexcept {
  peer_ = net::peer_ref_t::retain(&peer);
  context_.router.link_up(peer, sender_);
}

void link_t::close(const char* cause) noexcept {
  if (std::exchange(closed_, true)) return;
  {
    const mem::guard_scope_t lock(peer_->guard);
    sender_.close();
  }
  context_.router.link_down(*peer_);
  context_.loop.cancel(*this);
  context_.loop.stop_polling(*this);
  context_.loop.remove(session_->fd());
  context_.loop.at_round_end(*this);
  session_->hang_up();
  on_closed_(cause);
}

void link_t::on_dropped(const pool_t::chunk_t& chunk) noexcept {
  const mem::guard_scope_t lock(peer_->guard);
  sender_.on_dropped(chunk);
}

// The ring first, since someone may be waiting for what is in it.
void link_t::on_ready(std::uint32_t /*events*/) noexcept {
  if (closed_) return;
  context_.loop.start_polling(*this);
  context_.loop.at_round_end(*this);
}

void link_t::on_round_end() noexcept {
  if (closed_) {
    mem::destroy(context_.router.source(), this);
    return;
  }
  receiver_.read_socket();
  if (receiver_.has_hung_up()) receive(kRingBytes);
  if (receiver_.fault()) {
    close(receiver_.fault());
  } else if (receiver_.has_hung_up()) {
    close("the peer closed the connection");
  } else {
    resume_sending();
  }
}

void link_t::resume_sending() noexcept {
  if (!sender_.is_waiting()) return;
  const mem::guard_scope_t lock(peer_->guard);
  sender_.resume();
  peer_->pump();
}

void link_t::on_timer() noexcept {
  const std::int64_t time = context_.loop.round_start();
  if (nap_end_ <= time) {
    nap_end_ = os::kNever;
    context_.loop.start_polling(*this);
  }
  const char* fault = nullptr;
  {
    const mem::guard_scope_t lock(peer_->guard);
    if (sender_.tidy_due() <= time) sender_.tidy();
    context_.loop.schedule(*this, std::min(nap_end_, sender_.tidy_due()));
    fault = sender_.fault();
  }
  if (fault) close(fault);
}

bool link_t::has_work(std::int64_t time) noexcept {
  return time >= next_look_ && receiver_.ring().has_record();
}

std::size_t link_t::receive(std::size_t most) noexcept {
  // An answer comes after the publish that it answers, and a race detector sees only this process.
  (void)context_.loop.traffic.sent.load(std::memory_order_acquire);
  net::ingress_t ingress(*peer_, context_.loop.round_start());
  const std::size_t records = receiver_.drain(ingress, most);
  records_since_rest_ += records;
  context_.loop.traffic.received = true;
  return records;
}

void link_t::work() noexcept {
  const std::uint32_t chunks = receiver_.chunks_received();
  const std::uint64_t turn_end = receiver_.ring().position() + kBytesPerTurn;
  const auto records = static_cast<std::int64_t>(receive(kBytesPerTurn));
  const bool is_behind = receiver_.ring().position() >= turn_end;
  // Fetching a chunk from the socket may have swallowed a wake-up.
  if (receiver_.fault() || receiver_.chunks_received() != chunks) context_.loop.at_round_end(*this);

  const bool is_one_way = !context_.loop.traffic.sent.load(std::memory_order_relaxed);
  if (!is_one_way) close_rests_ = 0;
  if (std::exchange(last_was_one_way_, is_one_way) && is_one_way && !is_behind) {
    next_look_ = os::now() + std::clamp(records * kPausePerRecord, kShortestPause, kLongestPause);
  }
}

bool link_t::is_in_burst(std::int64_t time) noexcept {
  const bool is_close = time - std::exchange(last_rest_, time) < kCloseRest;
  const std::size_t records = std::exchange(records_since_rest_, 0);
  const bool goes_on =
      close_rests_ >= kCloseRestsInBurst ? records >= kRecordsPerNap : is_close && records != 0;
  close_rests_ = goes_on ? std::min(close_rests_ + 1, kCloseRestsInBurst) : 0;
  return close_rests_ == kCloseRestsInBurst;
}

bool link_t::try_rest() noexcept {
  ring_reader_t& ring = receiver_.ring();
  next_look_ = 0;
  if (ring.has_record()) return false;
  const std::int64_t time = os::now();
  if (is_in_burst(time)) {
    nap_end_ = time + kNap;
    context_.loop.schedule(*this, nap_end_);
    return true;
  }
  return ring.try_sleep();
}

}  // namespace tr::links::shm
