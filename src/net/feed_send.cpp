#include <tracer/net/feed.hpp>
#include <tracer/net/router.hpp>
#include <tracer/net/stand_in.hpp>

// What a feed sends: deliveries, and the barriers that confirm them.
namespace tr::net {

using graph::delivery_t;
using graph::entry_t;

TRACER_FLATTEN void feed_t::on_sample(void* ctx, const graph::sample_t* sample) noexcept {
  static_cast<feed_t*>(ctx)->offer(delivery_t::of(sample));
}

inline bool feed_t::fits_frame(const graph::value_t& value,
                               const graph::origin_t& origin) noexcept {
  if (!value.payload().data()) return false;  // it is scattered, and could not be gathered
  return (config_t::kHasExtensions &&
          value.header().length + origin.key().size() <= max_content_) ||
         (is_plain() && delivery_.frame(&value).size() <= peer_.max_frame);
}

inline void feed_t::offer(delivery_t& delivery) noexcept {
  if (delivery.has(delivery_t::kFromNetwork) && peer_.is_member()) return;
  const graph::origin_t* origin = delivery.path();
  const mem::guard_scope_t lock(peer_.guard);
  if (config_t::kHasDomain && gate_ != gate_t::open) {
    if (gate_ == gate_t::shut || graph::is_before(delivery.epoch, first_epoch_)) return;
  }
  if (origin && backlog_.empty() && can_send() && fits_frame(*delivery.value, *origin) &&
      !terms_.latest) [[likely]] {
    emit(entry_t::of(delivery, *origin));
  } else if (!ended_) {
    offer_slowly(delivery);
  }
}

TRACER_APART void feed_t::offer_slowly(delivery_t& delivery) noexcept {
  const graph::origin_t* origin = delivery.path();
  if (!origin || !fits_frame(*delivery.value, *origin)) {
    backlog_.lose(1 + delivery.lost);
    if constexpr (config_t::kReports) ++lost_;
    delivery.lagged = true;
  } else if (delivery.has(delivery_t::kSnapshot) && backlog_.empty() && !peer_.lossy) {
    // Ahead of the acknowledgement, and so of any credit.
    if constexpr (!config_t::kIsSmall) peer_.reply_debt += charge_of(delivery.size);
    emit(entry_t::of(delivery, *origin));
  } else {
    backlog_.offer(delivery);
    resume();
  }
  seek_confirmation();
}

void feed_t::emit(const entry_t& entry) noexcept {
  ++sent_;
  if constexpr (!config_t::kHasExtensions) return emit_with_more(entry);
  const std::uint32_t charge = charge_of(entry.value->header().length);
  credit_ -= static_cast<credit_t>(charge);
  position_.charge += charge;
  const std::uint8_t loans = peer_.link->loans();
  if (entry.origin == usual_origin_.get() && (entry.lost | entry.flags) == 0 &&
      !backlog_.has_unreported()) [[likely]] {
    bytes_t note;
    if (leased_) {
      ++position_.values;
      note = note_->bytes();
      note_t::set_position(note_->bytes(), position_);
    }
    frame_t frame = delivery_.frame(entry.value, note);
    frame.run = run_;
    frame.run_bytes = terms_.run_bytes;
    peer_.link->send(frame);
  } else {
    emit_with_more(entry_t(entry));  // a copy, so that the usual case need not build one
  }
  if (config_t::kHasDomain && peer_.link->loans() != loans && !leased_) [[unlikely]] {
    const std::uint32_t rebate = rebate_on_loan(charge, terms_.credit);
    credit_ += rebate;
    position_.charge -= rebate;
  }
}

TRACER_APART void feed_t::emit_with_more(const entry_t& entry) noexcept {
  link_t& link = *peer_.link;
  const std::uint64_t lost = entry.lost + backlog_.take_unreported();
  if (is_plain()) {
    credit_ = kEndlessCredit;
    const labels_t::label_t label =
        config_t::kRoutes && terms_.compact ? peer_.labels->issue(link, route_) : 0;
    if (label != 0) {
      labels_t::send_value(link, label, *entry.value);
    } else {
      link.send(delivery_.frame(entry.value));
    }
    return;
  }

  note_t note{.path = entry.origin->key().subspan(path_->key().size()),
              .resumed = (entry.flags & graph::sample_t::kResumed) != 0};
  if (leased_) {
    // Any frame may be lost, so each stands alone.
    position_.values += 1 + lost;
    note.position = position_;
    if (note.path->empty()) note.path.reset();
  } else {
    note.lost = lost;
  }
  note_->clear();
  note.write(*note_);
  const bool may_repeat = !leased_ || (note_->ok() && !note.resumed);
  usual_origin_ = graph::origin_ref_t::retain(may_repeat ? entry.origin : nullptr);
  if (note_->ok()) {
    link.send(delivery_.frame(entry.value, note_->bytes()));
  } else {
    link.abort(kOutOfMemory);
  }
}

void feed_t::take_over_from(graph::epoch_t epoch) noexcept {
  if (gate_ != gate_t::shut) return;
  gate_ = gate_t::from_epoch;
  first_epoch_ = epoch;
}

void feed_t::replay(const entry_t& entry) noexcept {
  if (gate_ != gate_t::from_epoch || !covers(entry.origin->key())) return;
  if (entry.has(delivery_t::kSnapshot) && !terms_.current) return;
  if (!peer_.router.graph().allows(subject(), entry.origin->key(), graph::right_t::read)) return;
  entry_t copy = entry;
  copy.traits |= delivery_t::kMustQueue;
  copy.value->retain();
  copy.origin->retain();
  backlog_.offer(copy, (entry.traits & stand_in_t::kWasStale) != 0);
  resume();
}

// A loss is told here only if no delivery is waiting to tell it.
note_t feed_t::progress_note() noexcept {
  note_t note{.lost = backlog_.empty() ? backlog_.take_unreported() : 0, .queued = backlog_.size()};
  if (leased_) {
    position_.values += std::exchange(note.lost, 0);
    note.position = position_;
  }
  return note;
}

// One barrier at a time: for a flush, or to tell of a loss that no delivery will follow.
void feed_t::seek_confirmation() noexcept {
  if (barrier_out_ || ended_) return;
  const bool for_flush = confirmed_ < wanted_ && confirmed_ < sent_;
  const bool for_loss = backlog_.empty() && backlog_.has_unreported() && !is_plain();
  if (!for_flush && !for_loss) return;
  barrier_out_ = true;
  barrier_sent_ = sent_;
  if (!is_plain()) send_barrier();
  barrier_position_ = peer_.link->accepted();
}

// Its seed says how many values it follows, since a repeat may be answered late.
void feed_t::send_barrier() noexcept {
  const seed_path_t reply_to({.kind = seed_t::kind_t::request, .number = id, .charge = sent_});
  fwd_builder_t barrier(peer_.source, wire::op_t::read, route_, reply_to.bytes());
  progress_note().write(barrier.children());
  barrier.send(*peer_.link);
}

// An error is a forwarder's, and confirms nothing; the lease will tell.
void feed_t::on_reply(const reply_t& reply) noexcept {
  if constexpr (!config_t::kHasExtensions) return;
  const mem::guard_scope_t lock(peer_.guard);
  if (failed(reply.status) && leased_) return;
  confirmed_ = std::clamp(reply.to.charge, confirmed_, sent_);
  if (confirmed_ >= barrier_sent_) barrier_out_ = false;
  seek_confirmation();
  peer_.router.announce();
}

flow_t::progress_t feed_t::progress(std::uint64_t accepted) noexcept {
  while (relies_on_link() && !ended_ && barrier_out_ &&
         peer_.link->arrived() >= barrier_position_) {
    barrier_out_ = false;
    confirmed_ = std::max(confirmed_, barrier_sent_);
    seek_confirmation();
  }
  const progress_t progress = progress_by_count(accepted);
  return progress == progress_t::waiting && relies_on_link() ? progress_t::polling : progress;
}

}  // namespace tr::net
