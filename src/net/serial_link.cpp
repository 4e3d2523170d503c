#include <tracer/net/fwd_builder.hpp>
#include <tracer/net/ingress.hpp>
#include <tracer/net/serial_link.hpp>

// The line never reorders, so a packet that does not start where the last one ended proves a loss.
// Nothing is sent again on a guess, and no timer has to know the line's speed.
namespace tr::net {
namespace {

constexpr unsigned kTickBits = 20;
constexpr std::uint32_t kFirstPause = 32;
constexpr std::uint32_t kHelloPeriod = 240;
constexpr std::uint32_t kKeepAlivePeriod = 480;
constexpr std::uint32_t kLongestSilence = 3815;  // 4 s

struct hello_t {
  std::uint32_t from;
  std::uint32_t to;
  std::uint32_t max_frame;
};

/// Follows a data packet's payload.
struct trailer_t {
  std::uint16_t offset;
  std::uint16_t received;
  std::uint16_t room;
  std::uint8_t flags;
};

// A receiver that finds a gap asks for the next round, and the sender then goes back.
constexpr std::uint8_t kSendingRound = 0x1;
constexpr std::uint8_t kWantedRound = 0x2;
constexpr std::uint8_t kWantsAnswer = 0x4;

constexpr std::size_t kTrailerBytes = offsetof(trailer_t, flags) + 1;
constexpr std::size_t kCrcBytes = 4;
// Before a packet's contents: a delimiter, which ends any noise, and COBS's first byte.
constexpr std::size_t kLeadBytes = 2;
constexpr std::size_t kOverhead = kLeadBytes + kTrailerBytes + kCrcBytes + 1;
constexpr std::size_t kMaxPayload = serial_link_t::kMostPacketBytes - kOverhead;
constexpr std::size_t kHelloBytes = sizeof(hello_t) + kCrcBytes;
static_assert(kMaxPayload + kTrailerBytes + kCrcBytes <= cobs::kMaxBytes);

// Firmware has nowhere to show the text, unless it has reports.
constexpr const char* because(const char* cause) noexcept {
  return config_t::kReports ? cause : "";
}

std::uint32_t ticks(instant_t time) noexcept {
  return static_cast<std::uint32_t>(time >> kTickBits);
}

// Finishes a packet whose contents are in place, and returns its size on the line.
std::size_t seal(std::byte* packet, std::size_t size, std::uint32_t crc_seed) noexcept {
  std::byte* contents = packet + kLeadBytes;
  std::byte* end = wire::store(contents + size, wire::crc32c({contents, size}, crc_seed));
  cobs::encode({contents - 1, end});
  *packet = *end = std::byte{};
  return static_cast<std::size_t>(end + 1 - packet);
}

std::size_t write_hello(std::byte* packet, const hello_t& hello) noexcept {
  std::memcpy(packet + kLeadBytes, &hello, sizeof hello);
  return seal(packet, sizeof hello, 0);
}

}  // namespace

serial_link_t::serial_link_t(router_t& router, settings_t settings) noexcept
    : router_(router),
      settings_(settings),
      incoming_(router.source()),
      outgoing_(router.source()) {}

bool serial_link_t::start(std::uint32_t chance) noexcept {
  id_ = chance;
  restart(nullptr);
  const std::size_t frame = settings_.is_frugal ? router_.limits().max_frame : 0;
  return incoming_.reserve_more(std::max(frame, kMaxPayload) + kHelloBytes) &&
         outgoing_.reserve_more(settings_.window + frame);
}

void serial_link_t::restart(const char* cause) noexcept {
  if (peer_t* peer = std::exchange(peer_, nullptr)) {
    on_lost(cause);
    router_.link_down(*peer);
  }
  // The time tells apart two ends that have no other source of chance.
  id_ = ((id_ + spoke_ + 1) * 2654435769U) | 1;
  session_ = {};
  decoder_ = {};
  incoming_.truncate(0);
  outgoing_.truncate(0);
  fault_ = nullptr;
  front_ = 0;
  arrived_ = 0;
  congested_ = false;
}

void serial_link_t::come_up() noexcept {
  peer_ = on_found();
  if (!peer_) return;
  session_.owes_packet = true;
  peer_->max_frame.store(std::min(session_.other_max_frame, router_.limits().max_frame));
  router_.link_up(*peer_, *this);
}

// ---- Receiving ----

std::size_t serial_link_t::room() const noexcept {
  return std::min(settings_.window, router_.limits().max_frame - incoming_.size());
}

mut_bytes_t serial_link_t::landing() const noexcept {
  return {incoming_.end(), std::min(room(), kMaxPayload) + kHelloBytes};
}

void serial_link_t::receive(bytes_t bytes, instant_t now) noexcept {
  for (const std::byte byte : bytes) {
    if (byte != std::byte{}) {
      decoder_.take(byte, landing());
    } else if (const bytes_t packet = decoder_.finish(landing()); packet.size() > kCrcBytes) {
      on_packet(packet, now);
    }
  }
}

// A data packet's CRC starts from both ids, so one from another session, or an echo, is noise.
void serial_link_t::on_packet(bytes_t packet, instant_t now) noexcept {
  const bytes_t contents = packet.first(packet.size() - kCrcBytes);
  const auto crc = wire::load<std::uint32_t>(contents.data() + contents.size());
  if (session_.other_id != 0 && contents.size() >= kTrailerBytes &&
      crc == wire::crc32c(contents, session_.other_id - id_)) {
    heard_ = ticks(now);
    on_data(contents, now);
  } else if (packet.size() == kHelloBytes && crc == wire::crc32c(contents)) {
    if (!peer_) heard_ = ticks(now);
    on_hello(contents);
  }
}

void serial_link_t::on_hello(bytes_t contents) noexcept {
  hello_t hello;
  std::memcpy(&hello, contents.data(), sizeof hello);
  if (hello.from == id_) {
    // Our own, come back, or the other end has chosen the same id.
    if (!peer_) restart(nullptr);
    session_.owes_packet = false;
    return;
  }
  if (peer_ && (hello.from != session_.other_id || hello.to != id_)) {
    restart(because(hello.from == 0 ? "the other end closed it" : "the other end started again"));
  }
  session_.other_id = hello.from;
  if (!peer_) session_.other_max_frame = hello.max_frame;
  session_.owes_packet = hello.from != 0;
  if (!peer_ && hello.from != 0 && hello.to == id_) come_up();
}

void serial_link_t::on_data(bytes_t contents, instant_t now) noexcept {
  if (!peer_) come_up();
  if (!peer_) return;
  const std::size_t size = contents.size() - kTrailerBytes;
  trailer_t trailer;
  std::memcpy(&trailer, contents.data() + size, kTrailerBytes);

  const unsigned wanted = session_.rounds & kWantedRound;
  if (trailer.offset == session_.received && size <= room()) {
    (void)incoming_.extend(size);  // they are there already
    session_.received += size;
  } else if ((trailer.flags & kSendingRound) * kWantedRound == wanted) {
    session_.rounds ^= kWantedRound;
    session_.owes_packet = true;
  }
  session_.owes_packet |= size != 0 || (trailer.flags & kWantsAnswer) != 0;

  if (!on_acknowledged(static_cast<std::uint16_t>(trailer.received - arrived_))) {
    restart(because("it acknowledged bytes that were never sent"));
    return;
  }
  session_.other_room = trailer.room;
  if ((trailer.flags & kWantedRound) != (session_.rounds & kSendingRound) * kWantedRound) {
    session_.rounds ^= kSendingRound;
    session_.in_flight = 0;
  }

  // Requests come before backlogs, or a busy publisher could keep them unread.
  deliver_frames(now);
  if (!incoming_.reserve_more(landing().size())) {
    restart(kOutOfMemory);
    return;
  }
  const graph::section_t section;
  const mem::guard_scope_t lock(peer_->guard);
  congested_ = queued() >= settings_.window;
  peer_->pump();
}

bool serial_link_t::on_acknowledged(std::size_t count) noexcept {
  // A long queue is moved up only once half of it is spent.
  constexpr std::size_t kShortQueue = 4096;
  if (count > session_.in_flight) return false;
  session_.in_flight -= count;
  const mem::guard_scope_t lock(peer_->guard);
  arrived_ += count;
  front_ += count;
  if (count != 0 && (config_t::kIsSmall || queued() <= std::max(front_, kShortQueue))) {
    outgoing_.erase_front(std::exchange(front_, 0));
  }
  return true;
}

void serial_link_t::deliver_frames(instant_t now) noexcept {
  ingress_t ingress(*peer_, now);
  bytes_t rest(incoming_.begin(), incoming_.end());
  for (;;) {
    wire::flat_cursor_t cursor(rest);
    wire::header_t header{};
    const status_t status = wire::peek_header(cursor, 0, rest.size(), header);
    if (status == status_t::frame_truncated) break;
    const std::size_t size = header.total_size();
    {
      const mem::guard_scope_t lock(peer_->guard);
      if (failed(status) || size > router_.limits().max_frame) {
        abort(because("it sent a frame that is malformed or too large"));
      }
      // If the other end has stopped reading too, one of the two must carry on.
      const bool waits =
          settings_.is_frugal && queued() >= settings_.window && session_.other_room != 0;
      if (fault_ || waits || size > rest.size()) break;
    }
    ingress(rest.first(size), nullptr);
    rest = rest.subspan(size);
  }
  if (rest.size() == incoming_.size()) return;
  incoming_.erase_front(incoming_.size() - rest.size());
  session_.owes_packet = true;
}

// ---- Sending ----

void serial_link_t::send(const frame_t& frame) noexcept {
  if (frame.size() > session_.other_max_frame)
    abort(because("a frame is too large for the other end"));
  std::byte* to = fault_ ? nullptr : outgoing_.extend(frame.size());
  if (!to) {
    abort(kOutOfMemory);
    return;
  }
  copy_bytes(copy_bytes(copy_bytes(to, frame.lead), frame.payload()), frame.tail);
  if (congested_) return;
  congested_ = queued() >= settings_.window;
  on_work();
}

void serial_link_t::abort(const char* cause) noexcept {
  if (!fault_) fault_ = cause;
  congested_ = true;
  on_work();
}

serial_link_t::tick_t serial_link_t::quiet_period() const noexcept {
  return peer_ ? session_.pause : kHelloPeriod;
}

instant_t serial_link_t::deadline(instant_t now) const noexcept {
  const tick_t waited = std::min(ticks(now) - spoke_, quiet_period());
  return now + (instant_t{quiet_period() - waited + 1} << kTickBits);
}

void serial_link_t::check(instant_t now) noexcept {
  if (!peer_) return;
  const char* fault = [&] {
    const mem::guard_scope_t lock(peer_->guard);
    return fault_;
  }();
  if (!fault && ticks(now) - heard_ > kLongestSilence) fault = because("it stopped answering");
  if (fault) restart(fault);
}

std::size_t serial_link_t::transmit(mut_bytes_t out, instant_t now) noexcept {
  check(now);
  const bool is_due = ticks(now) - spoke_ >= quiet_period();
  std::size_t size = 0;
  if (peer_) {
    size = write_data(out, is_due);
  } else if (is_due || session_.owes_packet) {
    const auto max_frame = static_cast<std::uint32_t>(router_.limits().max_frame);
    size = write_hello(out.data(), {id_, session_.other_id, max_frame});
  }
  session_.owes_packet = false;
  if (size != 0) spoke_ = ticks(now);
  return size;
}

std::size_t serial_link_t::write_data(mut_bytes_t out, bool is_due) noexcept {
  std::byte* payload = out.data() + kLeadBytes;
  trailer_t trailer{0, session_.received, static_cast<std::uint16_t>(room()), session_.rounds};
  std::size_t size = std::min(out.size() - kOverhead, kMaxPayload);
  bool is_waiting = false;
  {
    const mem::guard_scope_t lock(peer_->guard);
    const std::size_t allowed = std::min(queued(), std::min(session_.other_room, kMaxWindow));
    size = std::min(size, allowed - std::min(allowed, session_.in_flight));
    copy_bytes(payload, {outgoing_.data() + front_ + session_.in_flight, size});
    trailer.offset = static_cast<std::uint16_t>(arrived_ + session_.in_flight);
    is_waiting = queued() != 0;
  }
  session_.in_flight += size;
  if (!is_waiting) {
    is_due &= session_.pause == kKeepAlivePeriod;
    session_.pause = kKeepAlivePeriod;
  } else if (size != 0) {
    session_.pause = kFirstPause;
  } else if (is_due) {
    trailer.flags |= kWantsAnswer;
    session_.pause = std::min((2 * session_.pause) + 1, kKeepAlivePeriod);
  }
  if (size == 0 && !is_due && !session_.owes_packet) return 0;
  std::memcpy(payload + size, &trailer, kTrailerBytes);
  return seal(out.data(), size + kTrailerBytes, id_ - session_.other_id);
}

std::size_t serial_link_t::write_goodbye(mut_bytes_t out) noexcept {
  return write_hello(out.data(), {});
}

}  // namespace tr::net
