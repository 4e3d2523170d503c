#include <tracer/net/fwd_builder.hpp>
#include <tracer/net/request.hpp>
#include <tracer/net/router.hpp>

namespace tr::net {

request_t::~request_t() {
  if (!peer_) return;
  const mem::guard_scope_t lock(peer_->router.guard);
  peer_->requests.remove(*this);
  peer_->router.delist(*this);
}

void request_t::start(peer_t& peer, kind_t kind, bytes_t key, std::int64_t timeout) noexcept {
  peer_ = peer_ref_t::retain(&peer);
  kind_ = kind;
  key_ = key;
  timeout_ = timeout;
  const mem::guard_scope_t lock(peer.router.guard);
  if (peer.state != peer_t::state_t::up && peer.state != peer_t::state_t::pending) {
    answer({.status = status_t::link_down});
  } else if (!peer.router.enlist(*this, peer)) {
    answer({.status = status_t::backpressure});
  } else {
    peer.requests.push_back(*this);
    if (peer.link) send();
  }
}

void request_t::send() noexcept {
  using seed_kind_t = seed_t::kind_t;
  const bool counts = kind_ == kind_t::count_subscribers;
  const bool awaits = kind_ == kind_t::await;
  const wire::level_t subscribers{kSubscribersField, wire::level_t::mode_t::append};
  const seed_kind_t reading = counts ? seed_kind_t::count : seed_kind_t::own_value;
  fwd_builder_t request(peer_->source, awaits ? wire::op_t::await : wire::op_t::read, key_,
                        seed(awaits ? seed_kind_t::request : reading).bytes(),
                        {&subscribers, counts ? 1U : 0U});
  if (awaits) request.children().number(static_cast<std::uint64_t>(timeout_));
  const mem::guard_scope_t lock(peer_->guard);
  request.send(*peer_->link);
}

void request_t::on_reply(const reply_t& reply) noexcept {
  if (failed(reply.status) || !reply.result) {
    answer({.status = failed(reply.status) ? reply.status : status_t::type_mismatch});
    return;
  }
  auto value = graph::value_ref_t::adopt(take_value(peer_->source, reply.result, reply.block));
  const status_t status = value ? status_t::ok : status_t::backpressure;
  answer({.status = status, .result = std::move(value)});
}

void request_t::answer(outcome_t outcome) noexcept {
  peer_->requests.remove(*this);
  peer_->router.delist(*this);
  outcome_ = std::move(outcome);
  answered_.store(true, std::memory_order_release);
  peer_->router.announce();
}

// A Tracer node gives the number; a plain one lists the vertex's own records.
std::size_t request_t::count() const noexcept {
  if (!outcome_.result) return 0;
  const wire::header_t header = outcome_.result->header();
  const wire::tlv_t result{header, outcome_.result->payload().data() - header.size()};
  if (result.is(wire::type_t::settings)) {
    return static_cast<std::size_t>(
        wire::find_number<std::uint64_t>(result, key::kCount).value_or(0));
  }
  std::size_t records = 0;
  for (wire::reader_t children(result); children.next();) ++records;
  return records;
}

}  // namespace tr::net
