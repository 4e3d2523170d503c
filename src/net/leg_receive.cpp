#include <tracer/graph/dispatch.hpp>
#include <tracer/net/fwd_builder.hpp>
#include <tracer/net/router.hpp>

// What a leg does with the frames that its producer sends.
namespace tr::net {

// Forwarders have built `src` into the route to the sender, which no other sender can forge.
inline bool leg_t::is_from_producer(bytes_t route) const noexcept {
  return route.empty() || starts_with(key(), route);
}

[[gnu::always_inline]] inline void leg_t::hand_over(subscription_t& subscription,
                                                    const wire::tlv_t& tlv, graph::value_t* block,
                                                    std::uint8_t traits) noexcept {
  graph::value_t* value = origin_ ? take_value(peer_->source, tlv, block) : nullptr;
  if (!value) [[unlikely]] {
    lose(1);
    graph::as_callback(subscription, [&] { subscription.on_state(status_t::lagged); });
    return;
  }
  graph::delivery_t delivery(*value, *origin_, traits);
  delivery.lost = std::exchange(lost_, 0);
  delivery.flags = std::exchange(subscription.resumed, false) ? graph::sample_t::kResumed : 0;
  delivery.spares_reference = true;
  graph::deliver(subscription, delivery);
  if (delivery.spares_reference) value->release();
  values_received.add();
}

void leg_t::lose(std::uint64_t count) noexcept {
  lost_ += count;
  values_lost.add(count);
  peer_->totals.lost.add(count);
}

void leg_t::deliver(subscription_t& subscription, const wire::fwd_t& frame,
                    graph::value_t* block) noexcept {
  if (!frame.argument || !is_from_producer(frame.src)) return;
  const bool within_credit = received_.charge - granted_ < window_;
  const std::uint8_t traits = within_credit ? graph::delivery_t::kMustQueue : 0;
  wire::reader_t rest(frame.rest);
  wire::tlv_t next = rest.next();
  if (!next.is(wire::type_t::settings)) {
    received_.charge += charge_of(frame.argument.header.length);
  } else if (read_note(subscription, frame)) {
    next = rest.next();
  } else {
    return;
  }
  if (block && block->is_linked()) [[unlikely]] {
    received_.charge -= rebate_on_loan(charge_of(frame.argument.header.length), window_);
  }
  unconfirmed_ = true;
  const std::size_t before = values_received.get();
  hand_over(subscription, frame.argument, block, traits);
  for (; next.is(wire::type_t::value) && !plain_; next = rest.next()) {
    received_.charge += charge_of(next.header.length);
    ++received_.values;
    hand_over(subscription, next, nullptr, traits);
  }
  peer_->totals.received.add(values_received.get() - before);
  if (received_.charge >= grant_at_) [[unlikely]] {
    const mem::guard_scope_t lock(peer_->router.guard);
    grant_when_there_is_room();
  }
}

// False for a delivery that is late or repeated.
bool leg_t::read_note(subscription_t& subscription, const wire::fwd_t& frame) noexcept {
  const note_t note = note_t::read(wire::reader_t(frame.rest).next());
  if (!note.position) {
    received_.charge += charge_of(frame.argument.header.length);
  } else if (note.position->values > received_.values) {
    lose(note.position->values - received_.values - 1);
    received_ = *note.position;
    unanswered_renewals_ = 0;
  } else {
    return false;
  }
  lose(note.lost);
  subscription.resumed |= note.resumed;
  if (note.path || note.position) set_origin(note.path.value_or(bytes_t()));
  return true;
}

// The path stands until another note changes it.
void leg_t::set_origin(bytes_t below) noexcept {
  if (origin_ && same_bytes(origin_->key().subspan(path_->key().size()), below)) return;
  if (below.empty() || wire::check_key(below) != wire::path_fault_t::none) {
    origin_ = path_;
    return;
  }
  origin_ = graph::origin_t::make(peer_->source, path_->key(), below);
  if (origin_) return;
  const mem::guard_scope_t lock(peer_->guard);
  peer_->link->abort(kOutOfMemory);
}

void leg_t::on_barrier(const wire::fwd_t& frame) noexcept {
  const std::size_t seed_size = wire::last_segment(frame.src).size() + 1;
  if (frame.src.empty() || !is_from_producer(frame.src.first(frame.src.size() - seed_size))) return;
  const note_t note = note_t::read(frame.argument);
  unconfirmed_ = note.queued != 0;
  const mem::guard_scope_t lock(peer_->router.guard);
  catch_up_with(note);
}

// Everything sent before the note has arrived by now, or never will.
void leg_t::catch_up_with(const note_t& note) noexcept {
  std::uint64_t lost = note.lost;
  if (note.position && note.position->values > received_.values) {
    lost += note.position->values - received_.values;
    received_ = *note.position;
    if (received_.charge >= grant_at_) grant_when_there_is_room();
  }
  lose(lost);
  if (lost != 0 && subscription_) tell(status_t::lagged);
}

}  // namespace tr::net
