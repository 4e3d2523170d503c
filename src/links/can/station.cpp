#include "links/can/station.hpp"

#include <sys/epoll.h>

#include <cinttypes>

#include "os/threads.hpp"

namespace tr::links::can {
namespace {

constexpr std::int64_t kTick = os::kSecond / 4;
constexpr std::int64_t kLinger = os::kSecond / 4;
constexpr int kCallsPerRound = 16;
constexpr int kCallsToDrain = 512;

net::can::receiver_t::limits_t limits_of(const context_t& context,
                                         const settings_t& settings) noexcept {
  net::can::receiver_t::limits_t limits = settings.limits;
  limits.max_frame = std::min(limits.max_frame, context.router.limits().max_frame);
  return limits;
}

}  // namespace

station_t::station_t(context_t& context, const settings_t& given, os::descriptor_t number) noexcept
    : context(context),
      settings(given),
      transmitter(context.router.source(), settings, context.loop, *this),
      number_(std::move(number)),
      receiver_(context.router.source(), settings.self, limits_of(context, settings), *this) {}

bool station_t::open(os::message_t& fault) noexcept {
  const std::lock_guard lock(socket_mutex_);
  if (!socket_) socket_ = open_socket(settings, fault);
  return bool(socket_);
}

bool station_t::start() noexcept {
  if (!has_started_.exchange(true)) attend();
  if (watched_ >= 0) return true;
  if (!open(fault_)) return false;
  if (!context.loop.add(socket_.get(), *this, EPOLLIN)) {
    fault_.format("%s", os::describe_errno(errno));
    return false;
  }
  watched_ = socket_.get();
  dropped_ = 0;
  transmitter.use(watched_);
  transmitter.say_hello();
  next_hello_ = context.loop.round_start() + kGreetEvery;
  if (std::exchange(was_broken_, false) && listener) {
    context.log(level_t::warning, "can://%s is back", settings.interface.data());
  }
  return true;
}

void station_t::close_socket() noexcept {
  if (watched_ >= 0) context.loop.remove(std::exchange(watched_, -1));
  transmitter.use(-1);
  const std::lock_guard lock(socket_mutex_);
  socket_ = {};
}

void station_t::on_broken(int error) noexcept {
  const bool has_gone = error == ENODEV || error == ENXIO;
  fault_.format("%s", has_gone            ? "the interface has gone"
                      : error == ENETDOWN ? "the interface is down"
                                          : os::describe_errno(error));
  was_broken_ = true;
  if (listener) {
    context.log(level_t::warning, "can://%s: %s; waiting for it", settings.interface.data(),
                fault());
  }
  for (session_t& session : sessions) session.lapse(fault());
  close_socket();
  receiver_.reset();
}

// The last acknowledgements and goodbyes get a moment to leave.
void station_t::finish() noexcept {
  for (const std::int64_t deadline = os::now() + kLinger; watched_ >= 0 && os::now() < deadline;
       os::pause()) {
    const transmitter_t::state_t state = transmitter.retry();
    if (state.is_empty || state.error != 0) break;
  }
  close_socket();
  number_ = {};
  context.loop.cancel(*this);
  context.loop.at_round_end(*this);
}

void station_t::on_round_end() noexcept { mem::destroy(context.router.source(), this); }

void station_t::on_timer() noexcept {
  if (is_released_) {
    finish();
    return;
  }
  const transmitter_t::state_t state = transmitter.retry();
  if (state.error != 0) {
    receive(kCallsToDrain);
    if (watched_ >= 0) on_broken(state.error);
  }
  if (context.loop.round_start() >= next_tick_) tick(state.stuck_for);
  for (session_t& session : sessions) session.attend();
  context.loop.schedule(*this, next_tick_);
}

void station_t::tick(std::int64_t stuck_for) noexcept {
  const std::int64_t now = context.loop.round_start();
  next_tick_ = now + kTick;
  start();
  // First, so that a pause of our own is not taken for the others'.
  receive(kCallsToDrain);
  receiver_.expire(now);
  for (session_t& session : sessions) session.tick(stuck_for);
  if (now < next_hello_ || watched_ < 0) return;
  next_hello_ = now + kGreetEvery - (kTick / 2);
  transmitter.say_hello();
  report_losses();
}

void station_t::report_losses() noexcept {
  const auto [timed_out, broken, refused] = receiver_.counters();
  const std::uint64_t losses = timed_out + broken + refused;
  const bool has_overflowed = std::exchange(has_overflowed_, false);
  if (std::exchange(losses_reported_, losses) == losses && !has_overflowed) return;
  context.log(level_t::warning,
              "can://%s has lost frames: %" PRIu64 " timed out, %" PRIu64 " broken, %" PRIu64
              " over a limit%s",
              settings.interface.data(), timed_out, broken, refused,
              has_overflowed ? "; its socket overflowed, so raise net.core.rmem_max" : "");
}

void station_t::on_ready(std::uint32_t /*events*/) noexcept { receive(kCallsPerRound); }

void station_t::receive(int most_calls) noexcept {
  std::array<arrival_t, kBatch> arrivals;
  for (int calls = 0; calls < most_calls && watched_ >= 0; ++calls) {
    const int count = receive_packets(watched_, arrivals);
    if (count == -EAGAIN || count == -EINTR) return;
    if (count < 0) {
      on_broken(-count);
      return;
    }
    for (const arrival_t& arrival : std::span(arrivals).first(count)) on_arrival(arrival);
    if (count < static_cast<int>(kBatch)) return;
  }
}

void station_t::on_arrival(const arrival_t& arrival) noexcept {
  if (std::exchange(dropped_, arrival.dropped) != arrival.dropped) {
    has_overflowed_ = true;
    receiver_.reset();
  }
  const packet_t& packet = arrival.packet;
  if (packet.version() != settings.self.version) return;
  if (packet.id == settings.self.id(0) && net::can::advertise_t::starts(packet) &&
      !std::exchange(has_seen_twin_, true)) {
    context.log(level_t::warning,
                "can://%s: another node has the number %d too; change one's ?node=",
                settings.interface.data(), settings.self.node);
  }
  const number_t node = packet.node();
  if (session_t* session = by_node_.find(mem::key_bytes(node))) session->on_heard();
  receiver_.receive(packet, context.loop.round_start());
}

session_t* station_t::session_for(number_t node) noexcept {
  session_t* session = by_node_.find(mem::key_bytes(node));
  return session || !listener || is_dialled(node) ? session : listener->admit(node);
}

void station_t::on_hello(number_t from, std::optional<greeting_t> greeting) noexcept {
  const bool is_goodbye = greeting && greeting->mine == 0;
  session_t* session = is_goodbye ? by_node_.find(mem::key_bytes(from)) : session_for(from);
  if (!greeting) return;
  if (session && !session->on_greeting(*greeting)) {
    session = session_for(from);
    if (session) (void)session->on_greeting(*greeting);
  }
  if (!session && !is_goodbye && !is_dialled(from))
    transmitter.greet(from, {0, greeting->mine}, nullptr);
}

void station_t::on_frame(number_t from, graph::value_t& block) noexcept {
  context.loop.traffic.received = true;
  if (session_t* session = session_for(from)) session->on_frame(block);
}

session_t* station_t::open_session(number_t node, session_owner_t& owner,
                                   net::peer_t& peer) noexcept {
  if (session_t* earlier = by_node_.find(mem::key_bytes(node))) earlier->close("it is dialled now");
  mem::block_source_t& source = context.router.source();
  auto session = mem::make_owned<session_t>(source, *this, node, owner, peer);
  if (!session || !by_node_.insert(source, *session)) return nullptr;
  sessions.push_back(*session);
  return session.release();
}

void station_t::forget(session_t& session) noexcept {
  sessions.remove(session);
  by_node_.erase(context.router.source(), session);
}

}  // namespace tr::links::can
