#include <tracer/net/router.hpp>

// How a leg unsubscribes. Where frames can be lost, each step is repeated until it is answered.
namespace tr::net {
namespace {

using wire::op_t;
using kind_t = seed_t::kind_t;

// A plain node answers alike for a free slot and for one past its last.
constexpr std::uint16_t kMaxSearchMisses = 256;

// A seed's second number, so that a late answer is not taken for the next slot's. 0 and 1 are
// taken.
constexpr std::uint64_t tag_of(std::uint16_t slot) noexcept { return slot + 2U; }

}  // namespace

void leg_t::cancel() noexcept {
  std::exchange(subscription_, nullptr)->legs.remove(*this);
  if (state_ != state_t::asked) withdraw();
}

void leg_t::withdraw() noexcept {
  peer_->parked_legs.remove(*this);
  starved_ = false;
  if (state_ == state_t::live) send_cancel();
  if (state_ != state_t::live || !(plain_ || is_unvouched())) {
    remove();
    return;
  }
  set_state(plain_ ? state_t::searching : state_t::leaving);
  if (plain_) read_slot();
  if (is_unvouched()) wait(check_period(peer_->lossy));
}

// Clearing a plain node's slot through a forwarder needs `admin`, since it could be anyone's. The
// error that says that a route has gone touches only that route.
void leg_t::send_cancel() noexcept {
  if (!plain_) {
    tell_slot(key::kCancel, std::uint8_t{1});
  } else if (forwarded_) {
    fwd_builder_t eviction(peer_->source, op_t::reply, key(), seed(kind_t::subscription).bytes());
    eviction.children().number(static_cast<std::uint8_t>(wire::reply_kind_t::error));
    eviction.children().error(status_t::invalid_path);
    send(std::move(eviction));
  }
}

// A plain node does not say which slot it chose, so each is read until our own record turns up.
void leg_t::read_slot() noexcept {
  send(request(op_t::read, true,
               seed_path_t({.kind = kind_t::request, .number = id, .charge = tag_of(slot_)})));
}

void leg_t::on_slot_read(const reply_t& reply) noexcept {
  if (is_ours(reply.result)) {
    fwd_builder_t clear = request(op_t::write, true, seed(kind_t::subscription));
    clear.children().raw(kEmptyStatus);
    send(std::move(clear));
    has_cleared_ = true;
    if (!is_unvouched()) remove();
    return;
  }
  tries_ = 0;
  search_misses_ = failed(reply.status) ? search_misses_ + 1 : 0;
  if (has_cleared_ || search_misses_ == kMaxSearchMisses || slot_++ == UINT16_MAX) {
    remove();
  } else {
    read_slot();
  }
}

void leg_t::on_reply_while_leaving(const reply_t& reply) noexcept {
  if (reply.to.kind == kind_t::request && plain_ && reply.to.charge == tag_of(slot_)) {
    on_slot_read(reply);
    return;
  }
  // One with a result answers an earlier renewal.
  const bool is_gone = failed(reply.status) ? reply.status == status_t::not_found : !reply.result;
  if (reply.to.kind == kind_t::subscription && is_gone && (!plain_ || has_cleared_)) remove();
}

// A slot is read before it is cleared again, since it may be another's by now.
void leg_t::try_leaving_again() noexcept {
  if (++tries_ * period_ > kLease) {
    remove();
    return;
  }
  send_cancel();
  if (plain_) read_slot();
}

}  // namespace tr::net
