#include <tracer/graph/dispatch.hpp>
#include <tracer/net/fwd_builder.hpp>
#include <tracer/net/router.hpp>

namespace tr::net {

/// A reply that waits. Those with one `src` form a chain, oldest first.
class reply_queue_t::held_t final : public graph::edge_t, public mem::list_node_t<> {
 public:
  held_t(peer_t& peer, const return_address_t& from) noexcept
      : edge_t(on_write, this, kWatcher), peer(peer_ref_t::retain(&peer)) {
    auto* end = reinterpret_cast<std::byte*>(this + 1);
    const auto keep = [&](bytes_t part) {
      return bytes_t(std::exchange(end, copy_bytes(end, part)), part.size());
    };
    address = {keep(from.request_dst), keep(from.request_src), keep(from.timestamp)};
  }

  static std::size_t extra_bytes(const return_address_t& address) noexcept {
    return address.request_dst.size() + address.request_src.size() + address.timestamp.size();
  }
  [[nodiscard]] bytes_t subject() const noexcept override { return peer->subject(); }
  [[nodiscard]] bytes_t index_key() const noexcept { return address.request_src; }

  peer_ref_t peer;
  return_address_t address;
  held_t* later = nullptr;
  bool is_first = true;
  bool is_ready = false;
  outcome_t outcome;
  instant_t deadline = kNever;
  graph::vertex_t* crowded = nullptr;
  errand_t* errand = nullptr;

 private:
  static void on_write(void* ctx, const graph::sample_t* sample) noexcept {
    auto& self = *static_cast<held_t*>(ctx);
    const mem::guard_scope_t lock(self.peer->guard);
    self.peer->replies.complete(self, {.result = graph::value_ref_t::retain(sample->value)});
  }
  void destroy() noexcept override { mem::destroy(peer->source, this, extra_bytes(address)); }
};

namespace {

bool asks_to_pause(bytes_t receipt) noexcept {
  return !receipt.empty() && (static_cast<std::uint8_t>(receipt[0]) & receipt_t::kPause) != 0;
}

}  // namespace

instant_t await_deadline(const wire::fwd_t& request, instant_t now) noexcept {
  constexpr std::uint64_t kDefaultTimeout = 1000 * kMillisecond;
  const std::uint64_t timeout = request.argument.is(wire::type_t::value)
                                    ? wire::load_any(request.argument.body())
                                    : kDefaultTimeout;
  return timeout == 0 ? 0
                      : now + static_cast<instant_t>(std::min<std::uint64_t>(timeout, kNever / 2));
}

// Twice the limit on open requests leaves room for the refusals, which keep their order too.
void reply_queue_t::send(const return_address_t& address, outcome_t outcome) noexcept {
  const mem::guard_scope_t lock(peer_.guard);
  if (!kHoldsReplies || !last_by_src_.find(address.request_src)) {
    transmit(address, outcome);
    return;
  }
  const bool has_room = held_count_ / 2 < peer_.router.limits().max_per_peer;
  if (held_t* held = has_room || peer_.is_member() ? hold(address) : nullptr) {
    complete(*held, std::move(outcome));
  } else {
    peer_.link->abort("it has too many open requests");
  }
}

status_t reply_queue_t::send_on_write(const return_address_t& address, bytes_t key,
                                      instant_t deadline) noexcept {
  if (deadline == 0) return status_t::timeout;
  const mem::guard_scope_t lock(peer_.guard);
  held_t* held = held_count_ < peer_.router.limits().max_per_peer ? hold(address) : nullptr;
  if (!held) return status_t::backpressure;
  if (const status_t status = peer_.router.graph().attach(key, *held); failed(status)) {
    complete(*held, {.status = status});
    return status_t::ok;
  }
  held->retain();
  held->deadline = deadline;
  awaiting_.push_back(*held);
  next_expiry_ = std::min(next_expiry_, deadline);
  peer_.router.attend(peer_, deadline);
  return status_t::ok;
}

void reply_queue_t::send_on_room(const return_address_t& address,
                                 graph::vertex_t& vertex) noexcept {
  const mem::guard_scope_t lock(peer_.guard);
  held_t* held = held_count_ < peer_.router.limits().max_per_peer ? hold(address) : nullptr;
  if (!held) return;
  held->crowded = &vertex;
  peer_.router.graph().hold(vertex);
  stalled_.push_back(*held);
  peer_.router.attend(peer_, 0);
}

status_t reply_queue_t::send_after(const return_address_t& address, errand_t& errand,
                                   instant_t deadline) noexcept {
  // An errand is far larger than an await.
  constexpr std::size_t kMostOpen = 4096;
  {
    const mem::guard_scope_t lock(peer_.guard);
    const std::size_t most = std::min<std::size_t>(kMostOpen, peer_.router.limits().max_per_peer);
    if (held_t* held = held_count_ < most ? hold(address) : nullptr) {
      held->errand = &errand;
      held->deadline = deadline;
      errands_.push_back(*held);
      peer_.router.attend(peer_, 0);
      return status_t::ok;
    }
  }
  errand.destroy();
  return status_t::backpressure;
}

reply_queue_t::held_t* reply_queue_t::hold(const return_address_t& address) noexcept {
  auto* held = mem::create_with<held_t>(peer_.source, held_t::extra_bytes(address), peer_, address);
  if (!held) return nullptr;
  held_t* last = last_by_src_.find(address.request_src);
  if (!last_by_src_.insert(peer_.source, *held)) {
    held->release();
    return nullptr;
  }
  if (last) last->later = held;
  held->is_first = last == nullptr;
  ++held_count_;
  return held;
}

void reply_queue_t::complete(held_t& held, outcome_t outcome) noexcept {
  if (std::exchange(held.is_ready, true)) return;
  held.outcome = std::move(outcome);
  if (held.vertex) {
    awaiting_.remove(held);
    held.close();
    peer_.router.graph().detach(held);
  }
  for (held_t* first = held.is_first ? &held : nullptr; first && first->is_ready;) {
    transmit(first->address, first->outcome);
    --held_count_;
    if (first->later) {
      first->later->is_first = true;
    } else {
      last_by_src_.erase(peer_.source, *first);
    }
    std::exchange(first, first->later)->release();
  }
}

void reply_queue_t::transmit(const return_address_t& address, const outcome_t& outcome) noexcept {
  if (!peer_.link) return;
  fwd_builder_t reply(peer_.source, wire::op_t::reply, address.request_src, address.request_dst);
  const std::size_t payload = outcome.result ? outcome.result->header().length : 0;
  const std::size_t size =
      reply.overhead() + 5 + wire::kMaxHeaderBytes + payload + address.timestamp.size();
  const bool fits = payload == 0 || (size <= peer_.max_frame && outcome.result->payload().data());
  const status_t status = fits ? outcome.status : status_t::backpressure;

  const auto kind = failed(status) ? wire::reply_kind_t::error : wire::reply_kind_t::result;
  reply.children().number(static_cast<std::uint8_t>(kind));
  if (failed(status)) reply.children().error(status);
  // A publish's acknowledgement only returns credit, and often an answer is about to follow.
  const bool may_wait = !config_t::kIsSmall && !failed(status) &&
                        seed_t::of_whole(address.request_src).is_acknowledged_write() &&
                        (!outcome.result || !asks_to_pause(outcome.result->payload()));
  reply.send(*peer_.link, failed(status) ? nullptr : outcome.result.get(), address.timestamp,
             !address.timestamp.empty(), may_wait);
  if constexpr (!config_t::kIsSmall) peer_.reply_debt += size;
}

instant_t reply_queue_t::service(instant_t now, bool& wants_room) noexcept {
  if constexpr (!kHoldsReplies) return kNever;
  release_stalled(false);
  const instant_t next = std::min(poll_errands(now), expire_awaits(now));
  wants_room |= !stalled_.empty() || !errands_.empty();
  return next;
}

void reply_queue_t::release_stalled(bool whether_or_not) noexcept {
  for (held_t& held : stalled_) {
    if (!whether_or_not && graph::find_full_edge(*held.crowded, 0)) continue;
    stalled_.remove(held);
    peer_.router.graph().let_go(*held.crowded);
    peer_.overdraft = 0;
    const mem::guard_scope_t lock(peer_.guard);
    complete(held, {});
  }
}

instant_t reply_queue_t::poll_errands(instant_t now) noexcept {
  instant_t next = kNever;
  for (held_t& held : errands_) {
    std::optional<outcome_t> outcome = held.errand->poll(held.deadline <= now);
    if (!outcome) {
      next = std::min(next, held.deadline);
      continue;
    }
    errands_.remove(held);
    held.errand->destroy();
    const mem::guard_scope_t lock(peer_.guard);
    complete(held, std::move(*outcome));
  }
  return next;
}

instant_t reply_queue_t::expire_awaits(instant_t now) noexcept {
  if (next_expiry_ > now) return next_expiry_;

  // Looking at most once a millisecond bounds the cost of many staggered deadlines.
  next_expiry_ = kNever;
  const mem::guard_scope_t lock(peer_.guard);
  for (held_t& held : awaiting_) {
    if (held.deadline <= now) {
      complete(held, {.status = status_t::timeout});
    } else {
      next_expiry_ = std::min(next_expiry_, std::max(held.deadline, now + kMillisecond));
    }
  }
  return next_expiry_;
}

void reply_queue_t::abandon() noexcept {
  if constexpr (!kHoldsReplies) return;
  poll_errands(kNever);
  release_stalled(true);
  const mem::guard_scope_t lock(peer_.guard);
  while (held_t* held = awaiting_.front()) complete(*held, {});
  next_expiry_ = kNever;
}

}  // namespace tr::net
