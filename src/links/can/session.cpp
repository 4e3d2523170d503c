#include "links/can/session.hpp"

#include <tracer/net/fwd_builder.hpp>
#include <tracer/net/ingress.hpp>

#include "links/can/station.hpp"
#include "os/random.hpp"

namespace tr::links::can {
namespace {

using net::seed_t;
using verdict_t = net::can::acquaintance_t::verdict_t;

// Longer than a plain peer gets: a node cannot speak while one with a lower number sends a frame.
constexpr std::int64_t kGoneAfter = 7 * os::kSecond;
// Enough to keep the bus busy between retries. More would only delay replies and other peers.
constexpr std::size_t kEnoughQueued = 1024;

// The start of a FWD is enough, so it is read without its own header.
seed_t::kind_t seed_of(bytes_t frame, bool is_reply) noexcept {
  if (frame.size() < wire::kMaxHeaderBytes) return seed_t::kind_t::none;
  const wire::header_t header{static_cast<wire::type_t>(frame[0]),
                              static_cast<std::uint8_t>(frame[1]), 0};
  wire::reader_t children(frame.subspan(header.size()));
  const auto op = children.next().number<std::uint8_t>();
  const wire::tlv_t dst = children.next();
  wire::tlv_t src = children.next();
  if (src.is(wire::type_t::field)) src = children.next();
  if (header.type != wire::type_t::fwd || !src ||
      (op == static_cast<std::uint8_t>(wire::op_t::reply)) != is_reply) {
    return seed_t::kind_t::none;
  }
  return seed_t::of_whole((is_reply ? dst : src).body()).kind;
}

// Whether a Tracer node made the request itself.
bool is_own_request(bytes_t frame) noexcept {
  return seed_of(frame, false) != seed_t::kind_t::none;
}

}  // namespace

session_t::session_t(station_t& station, number_t node, session_owner_t& owner,
                     net::peer_t& peer) noexcept
    : station_(station),
      context_(station.context),
      owner_(owner),
      peer_(net::peer_ref_t::retain(&peer)),
      node_(node),
      last_heard_(context_.loop.round_start()),
      last_call_(last_heard_),
      acquaintance_(os::random_bits()) {}

void session_t::describe_peer(const settings_t& settings, net::peer_traits_t& traits) noexcept {
  traits.max_frame = settings.self.max_frame();
  traits.lossy = true;
}

void session_t::attach() noexcept {
  is_attached_ = true;
  context_.router.link_up(*peer_, *this);
}

void session_t::end(const char* cause, bool still_sends) noexcept {
  if (std::exchange(is_closed_, true)) return;
  station_.forget(*this);
  if (is_attached_) context_.router.link_down(*peer_);
  station_.transmitter.close(account_, still_sends);
  if (still_sends && acquaintance_.is_made()) {
    station_.transmitter.greet(node_, acquaintance_.goodbye(), nullptr);
  }
  context_.loop.at_round_end(*this);
  owner_.on_closed(*this, cause);
}

void session_t::on_round_end() noexcept { mem::destroy(context_.router.source(), this); }

// ---- Receiving ----

void session_t::on_heard() noexcept {
  last_heard_ = context_.loop.round_start();
  if (is_quiet_) set_quiet(false);
}

bool session_t::on_greeting(greeting_t greeting) noexcept {
  const bool was_made = acquaintance_.is_made();
  verdict_t verdict{};
  {
    const mem::guard_scope_t lock(peer_->guard);
    verdict = acquaintance_.hear(greeting);
    if (verdict == verdict_t::answer) greet();
  }
  if (verdict == verdict_t::restarted) {
    close("the peer restarted, or had given this node up");
  } else if (verdict == verdict_t::left) {
    close(is_attached_ ? "the peer closed the link" : "that node does not listen, or is full");
  } else if (!was_made && acquaintance_.is_made()) {
    // Any writes so far were of an earlier conversation.
    peer_->lane_positions->clear();
    if (!is_attached_) owner_.on_answered(*this);
  }
  return verdict != verdict_t::restarted;
}

void session_t::on_frame(graph::value_t& block) noexcept {
  const bytes_t frame = block.payload();
  if (!is_attached_) {
    if (seed_of(frame, true) == seed_t::kind_t::probe) owner_.on_answered(*this);
    return;
  }
  // A Tracer node that asks before it greets believes in an earlier conversation.
  if (!has_greeted_ && is_own_request(frame)) call(false);
  net::ingress_t(*peer_, context_.loop.round_start())(frame, &block);
}

void session_t::tick(std::int64_t stuck_for) noexcept {
  if (!is_attached_) return;
  const std::int64_t now = context_.loop.round_start();
  const std::int64_t ttl = station_.settings.peer_ttl;
  const bool is_plain_client = !is_dialled() && !acquaintance_.is_made();
  if (now - last_heard_ > (is_plain_client ? ttl : std::max(ttl, kGoneAfter))) {
    lapse("the peer has fallen silent");
  } else if (stuck_for > kGoneAfter && queued() != 0) {
    close("the bus takes no frames; check its wiring and bit rate");
  } else if (is_dialled() && now - last_call_ >= kGreetEvery) {
    call(now - last_heard_ >= kGreetEvery && !acquaintance_.is_made());
  }
}

void session_t::lapse(const char* cause) noexcept {
  bool has_subscriptions = false;
  {
    const mem::guard_scope_t lock(context_.router.guard);
    has_subscriptions = peer_->feed_count != 0 || !peer_->legs.empty();
  }
  if (is_dialled() || acquaintance_.is_made() || !has_subscriptions) {
    close(cause);
  } else if (!is_quiet_) {
    set_quiet(true);
    context_.log(level_t::warning,
                 "%s is out of reach, and misses its values until it is heard: %s",
                 peer_->mount->text(), cause);
  }
}

void session_t::set_quiet(bool is_quiet) noexcept {
  peer_->is_out_of_reach = is_quiet;
  const mem::guard_scope_t lock(peer_->guard);
  is_quiet_ = is_quiet;
  if (is_quiet && queued() != 0) {
    has_dropped_ = true;
    station_.transmitter.close(account_, false);
  }
  want_attention();
}

// ---- Sending ----

void session_t::greet() noexcept {
  has_greeted_ = true;
  station_.transmitter.greet(node_, acquaintance_.greeting(), &account_);
}

void session_t::call(bool probes) noexcept {
  last_call_ = context_.loop.round_start();
  const mem::guard_scope_t lock(peer_->guard);
  if (!is_attached_ && queued() != 0) return;
  greet();
  if (probes) net::send_probe(*this, peer_->source, {}, net::seed_path_t({seed_t::kind_t::probe}));
}

void session_t::send(const net::frame_t& frame) noexcept {
  if (abort_cause_) return;
  if (is_quiet_) {
    has_dropped_ = true;
    want_attention();
    return;
  }
  if (!has_greeted_ && is_own_request(frame.lead)) greet();
  if (frame.size() > station_.settings.self.max_frame()) {
    abort("a frame for it needs more than 4095 slices");
    return;
  }
  // Raised first, so that the retry which makes room cannot miss it.
  wants_attention_ = true;
  const std::optional<std::size_t> queued = station_.transmitter.send(node_, frame, account_);
  if (!queued) abort(net::kOutOfMemory);
  congested_ = !queued || *queued >= kEnoughQueued;
}

void session_t::abort(const char* cause) noexcept {
  if (!abort_cause_) abort_cause_ = cause;
  congested_ = true;
  want_attention();
}

void session_t::want_attention() noexcept {
  wants_attention_ = true;
  station_.attend();
}

void session_t::attend() noexcept {
  if (!wants_attention_) return;
  const graph::section_t section;
  const char* cause = nullptr;
  {
    const mem::guard_scope_t lock(context_.router.guard);
    const mem::guard_scope_t peer_lock(peer_->guard);
    if (std::exchange(has_dropped_, false)) {
      context_.router.note_failure({status_t::link_down, peer_->mount, 0});
    }
    cause = abort_cause_;
    congested_ = cause || queued() >= kEnoughQueued;
    wants_attention_ = congested_;
    if (is_attached_) peer_->pump();
  }
  if (cause) hang_up(cause);
}

std::size_t session_t::queued() const noexcept {
  return station_.transmitter.balance(account_).queued();
}

std::uint64_t session_t::accepted() const noexcept {
  return station_.transmitter.balance(account_).accepted;
}

// A flush must not end before it can be told of a frame that was dropped.
std::uint64_t session_t::arrived() const noexcept {
  return has_dropped_ ? 0 : station_.transmitter.balance(account_).settled;
}

}  // namespace tr::links::can
