#include "links/udp/session.hpp"

#include <sys/random.h>

#include <tracer/net/ingress.hpp>

// A session's life, and its receiving side.
namespace tr::links::udp {
namespace {

using probe_kind_t = probe_t::kind_t;

constexpr std::int64_t kProbeAfter = os::kSecond;
constexpr std::int64_t kGoneAfter = 7 * os::kSecond;
constexpr std::int64_t kLeastBetweenChallenges = 20 * os::kMillisecond;

}  // namespace

session_t::session_t(context_t& context, session_owner_t& owner, const route_t& route,
                     role_t role) noexcept
    : context_(context),
      owner_(owner),
      route_(route),
      role_(role),
      queue_(context.router.source()),
      pace_(role == role_t::listener ? pace_t::rationed : pace_t::idle) {
  if (role == role_t::group_member) pace_ = pace_t::broken;
  congested_ = pace_ != pace_t::idle;
}

session_t* session_t::open(context_t& context, session_owner_t& owner, const route_t& route,
                           role_t role, std::uint64_t superseded) noexcept {
  std::uint64_t number = 0;
  if (getrandom(&number, sizeof number, 0) < 0) return nullptr;
  auto* session = mem::create<session_t>(context.router.source(), context, owner, route, role);
  errno = ENOMEM;
  if (!session) return nullptr;
  session->number_ = number | 1;
  session->last_received_ = first_number(session->number_);
  session->superseded_ = superseded;
  return session;
}

void session_t::attach(net::peer_t& peer) noexcept {
  peer_ = net::peer_ref_t::retain(&peer);
  context_.router.link_up(peer, *this);
}

void session_t::close(const char* cause) noexcept {
  if (std::exchange(closed_, true)) return;
  if (peer_) stop_sending();
  if (peer_number_ != 0 || role_ == role_t::group_sender) {
    send_now({probe_kind_t::goodbye, number_});
  }
  if (peer_) context_.router.link_down(*peer_);
  context_.loop.cancel(*this);
  context_.loop.at_round_end(*this);
  owner_.on_closed(*this, cause);
}

void session_t::receive(bundle_t& bundle) noexcept {
  burst_.reset();
  // Once it has answered, only answers show that it is there: others could send in its name.
  if (!verified_) silence_ = 0;
  std::optional<net::ingress_t> ingress;
  for (; !bundle.empty() && !closed_; bundle.pop_front()) {
    const bytes_t datagram = bundle.front();
    if (is_rationed()) earn(datagram.size());
    if (const auto probe = probe_t::parse(datagram, context_.router.source())) [[unlikely]] {
      ingress.reset();
      if (!on_probe(*probe)) return;
    } else if (const bytes_t frame = unwrap(datagram);
               !frame.empty() && peer_ && (verified_ || admits(frame))) {
      if (!ingress) ingress.emplace(*peer_, context_.loop.round_start());
      (*ingress)(frame, nullptr);
    }
  }
  if (!closed_ && is_rationed() && is_holding_back() &&
      context_.loop.round_start() - last_probe_ >= kLeastBetweenChallenges) {
    probe();
  }
}

bytes_t session_t::unwrap(bytes_t datagram) noexcept {
  constexpr std::uint64_t kLongestGap = kNumberStep << 32U;
  if (!is_numbered(datagram)) return datagram;
  const auto number = wire::load<std::uint64_t>(datagram.data());
  if (number > last_received_ && number - last_received_ < kLongestGap) {
    last_received_ = number;
    return datagram.subspan(kNumberBytes);
  }
  // A Tracer node that has not said hello believes in an earlier session, and is told.
  if (is_rationed() && last_probe_ == 0) probe();
  return {};
}

bool session_t::admits(bytes_t frame) noexcept {
  if (role_ != role_t::group_member) return role_ == role_t::listener;
  wire::fwd_t request;
  return request.parse(frame, context_.router.source()) && request.op == wire::op_t::write &&
         !request.field;
}

bool session_t::on_probe(const probe_t& probe) noexcept {
  if (probe.is_answer) {
    if (probe.session == number_) on_answer(probe);
    return true;
  }
  if (probe.session == number_) {
    // Redialling a closed local port can be given that very port.
    if (!peer_) close(os::describe_errno(ECONNREFUSED));
    return true;
  }
  if (probe.kind == probe_kind_t::goodbye) {
    if (probe.session == peer_number_ || (peer_number_ == 0 && is_rationed())) {
      peer_number_ = 0;
      close("the peer closed the link");
    }
    return true;
  }
  // Listeners do not answer each other, or a forged datagram could set one streaming to another.
  const auto expected = role_ == role_t::dialler ? probe_kind_t::challenge : probe_kind_t::hello;
  if (probe.kind != expected || probe.session == superseded_) return true;

  if (peer_ && peer_number_ != 0 && peer_number_ != probe.session) {
    superseded_ = peer_number_;
    close("the peer restarted, or had given this node up");
    return false;
  }
  if (std::exchange(peer_number_, probe.session) != probe.session && role_ != role_t::group_member)
    start_numbering();
  // The challenge goes first, so that its answer is ahead of the dialler's first request.
  if (is_rationed()) this->probe();
  send_now({probe.kind, probe.session, /*is_answer=*/true});
  return true;
}

void session_t::on_answer(const probe_t& answer) noexcept {
  if (answer.is_refusal && role_ == role_t::dialler) {
    close("it has its limit of peers");
    return;
  }
  if (answer.is_plain && peer_number_ != 0) {
    close("a plain v1 node has taken the peer's place");
    return;
  }
  // A Tracer listener's challenge was lost or is late. The next hello brings another.
  if (!answer.is_plain && peer_number_ == 0 && role_ == role_t::dialler) return;
  silence_ = 0;
  if (std::exchange(verified_, true)) return;
  if (role_ == role_t::listener) end_rationing();
  owner_.on_verified(*this);
}

void session_t::probe() noexcept {
  last_probe_ = context_.loop.round_start();
  send_now({role_ == role_t::listener ? probe_kind_t::challenge : probe_kind_t::hello, number_});
}

bool session_t::is_holding_back() noexcept {
  const mem::guard_scope_t lock(peer_->guard);
  return !queue_.empty() || !peer_->feeds.empty() || !peer_->ready.empty();
}

// Ticks are counted rather than timed, so that a pause of our own is not taken for the peer's.
void session_t::tick() noexcept {
  silence_ += kTick;
  if (role_ == role_t::group_sender) {
    if (silence_ % kProbeAfter == 0) probe();
  } else if (silence_ > kGoneAfter) {
    close(verified_ ? "the peer has stopped answering" : "it has sent nothing more");
  } else if (verified_) {
    if (silence_ >= kProbeAfter) probe();
  } else if (is_rationed()) {
    held_for_ = is_holding_back() ? held_for_ + kTick : 0;
    if (held_for_ > context_.handshake_timeout + kTick) {
      close("it did not answer the check of its address");
    } else if (held_for_ != 0) {
      probe();
    }
  }
}

}  // namespace tr::links::udp
