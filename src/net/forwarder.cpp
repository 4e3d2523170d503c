#include "forwarder.hpp"

#include <tracer/net/feed.hpp>

#include "mount_vertices.hpp"

namespace tr::net {
namespace {

using wire::header_t;
using wire::op_t;
using wire::type_t;
using level_mode_t = wire::level_t::mode_t;

seed_t::kind_t seed_at_end(bytes_t path) noexcept {
  return seed_t::parse(wire::last_segment(path)).kind;
}

bool ends_in_subscription(bytes_t path) noexcept {
  return seed_at_end(path) == seed_t::kind_t::subscription;
}

// Only whoever was asked knows such a seed, and so only they can answer it.
bool ends_in_secret(bytes_t path) noexcept {
  const seed_t::kind_t kind = seed_at_end(path);
  return kind == seed_t::kind_t::request || kind == seed_t::kind_t::own_value ||
         kind == seed_t::kind_t::count;
}

bool is_subscribe(const wire::fwd_t& frame) noexcept {
  return frame.op == op_t::write && frame.field && frame.argument.is(type_t::subscriber);
}

// A consumer's way to end its subscription on a plain v1 node. Its `src` grows as a request's does,
// so it can name no route but its sender's own.
bool is_eviction(const wire::fwd_t& frame) noexcept {
  return frame.op == op_t::reply && !frame.rest.empty() &&
         seed_at_end(frame.dst) == seed_t::kind_t::none && ends_in_subscription(frame.src) &&
         frame.argument.number<std::uint8_t>() ==
             static_cast<std::uint8_t>(wire::reply_kind_t::error) &&
         wire::read_error(wire::reader_t(frame.rest).next()) == status_t::invalid_path;
}

// A reply for which a refusal can stand. That to a write or a subscription says that it took
// effect.
bool is_fetched_value(const wire::fwd_t& reply) noexcept {
  const seed_t seed = seed_t::parse(wire::last_segment(reply.dst));
  return !reply.rest.empty() && seed.kind != seed_t::kind_t::subscription &&
         !seed.is_acknowledged_write() &&
         reply.argument.number<std::uint8_t>() ==
             static_cast<std::uint8_t>(wire::reply_kind_t::result);
}

// The byte that, cleared of `bits`, keeps runs from coming back the way that the frame came.
struct run_offer_t {
  const std::byte* at = nullptr;
  std::byte bits{};
};

run_offer_t find_run_offer(const wire::fwd_t& frame) noexcept {
  if (is_subscribe(frame) && ends_in_subscription(frame.src)) {
    const wire::tlv_t run = wire::find_pair(wire::find_child(frame.argument, type_t::settings),
                                            key::kRun, type_t::value, sizeof(std::uint16_t));
    if (run && !run.header.has(wire::opt::kCrc)) return {&run.body()[1], std::byte{0xFF}};
  } else if (frame.op == op_t::reply &&
             seed_t::parse(wire::last_segment(frame.dst)).is_acknowledged_write()) {
    const wire::tlv_t result = wire::reader_t(frame.rest).next();
    if (receipt_t::read(result).flags != 0)
      return {result.body().data(), std::byte{receipt_t::kTakesRuns}};
  }
  return {};
}

// The children after `src`. We issue no bound paths, so a request for one loses its list here.
bytes_t later_children(const wire::fwd_t& frame) noexcept {
  const bytes_t body = frame.frame.body();
  if (!frame.argument) return body.last(0);
  const bytes_t later(frame.argument.start, body.data() + body.size());
  if (!frame.asks_binding) return later;
  wire::tlv_t last;
  for (wire::reader_t children(later); const wire::tlv_t child = children.next();) last = child;
  return last.is(type_t::path_ref_reverse) ? bytes_t(later.data(), last.start) : later;
}

}  // namespace

bool forwarder_t::leads_through(bytes_t dst) const noexcept {
  return dst.size() > to_.mount->key().size() || to_.is_below_bus();
}

bool forwarder_t::leads_through(const wire::fwd_t& frame) const noexcept {
  if (leads_through(frame.dst)) return true;
  if (frame.op != op_t::read || to_.kind != peer_t::kind_t::dialled) return false;
  const result_t<wire::field_t> field = wire::field_t::parse(frame.field);
  return field && field->levels().size() == 1 && field->levels()[0].name == kReportField;
}

void forwarder_t::forward(const wire::fwd_t& frame, graph::value_t* block) noexcept {
  if (is_subscribe(frame) && feed_t::is_for_domain(from_, frame.src, frame.argument)) {
    // A subscription to the domain hears no member's links: this one is granted, and stays silent.
    wire::writer_t grant(from_.source);
    grant_t{.credit = 1}.write(grant);
    from_.replies.send(return_address_t::of(frame), outcome_of(grant, from_.source));
    return;
  }
  const bool ends_await = frame.op == op_t::reply && from_.awaits.on_reply(frame.dst);
  status_t status = authorise(frame);
  if (!failed(status)) status = relay(frame, block);
  if (!failed(status)) return;
  if (frame.op == op_t::reply) {
    // An await may have no deadline. Others are told only while that cannot swell the link.
    if (status == status_t::backpressure &&
        (ends_await || (is_fetched_value(frame) && !to_.router.is_swollen(to_)))) {
      to_.replies.send({frame.src, frame.dst.subspan(to_.mount->key().size()), frame.echo()},
                       {.status = status});
    }
    return;
  }
  if (status == status_t::denied) from_.router.note_refusal(from_, frame, status);
  // Even a delivery is told of a peer that has left: that is how its producer finds out.
  if (frame.src.empty() && status != status_t::invalid_path) return;
  from_.replies.send(return_address_t::of(frame), {.status = status});
}

status_t forwarder_t::authorise(const wire::fwd_t& frame) const noexcept {
  if (frame.op == op_t::reply && !may_reply(frame)) return status_t::denied;
  const bool is_answer = frame.op == op_t::reply || is_asked_for(frame);
  if (!is_answer && !to_.is_reachable_by(from_)) return status_t::not_found;
  if (to_.kind == peer_t::kind_t::bus || to_.is_out_of_reach) {
    const bool may_know = from_.rights != rights_t::none || frame.src.empty();
    return may_know ? status_t::invalid_path : status_t::denied;
  }
  if (to_.group &&
      (to_.is_below_bus() || frame.op != op_t::write || frame.field || !frame.src.empty())) {
    return status_t::denied;  // nobody would answer
  }
  if (is_answer) return status_t::ok;
  // A member knows nothing of a gateway's ACLs, so its mount would be a way round them.
  const bool evades_acls = to_.is_member() && from_.router.graph().has_acls();
  const rights_t needed = rights_needed(frame);
  if (from_.rights < (evades_acls ? rights_t::admin : needed)) return status_t::denied;
  graph::right_t right = needed == rights_t::read ? graph::right_t::read : graph::right_t::write;
  if (is_subscribe(frame)) right = graph::right_t::subscribe;
  const bool allowed = from_.router.graph().allows(from_.subject(), to_.mount->key(), right);
  return allowed ? status_t::ok : status_t::denied;
}

// A Tracer subscription takes deliveries only from the node that it asked, so any may pass.
bool forwarder_t::is_asked_for(const wire::fwd_t& frame) const noexcept {
  if (frame.field || frame.op > op_t::write) return false;
  return ends_in_subscription(frame.dst) ||
         (frame.op == op_t::write && from_.passes.admits(frame.dst));
}

// An error in a reply can end a subscription, which is not for just anyone to do.
bool forwarder_t::may_reply(const wire::fwd_t& reply) const noexcept {
  return from_.rights == rights_t::admin || ends_in_secret(reply.dst) ||
         from_.passes.admits_replies_to(to_) ||
         (from_.passes.admits_evictions_at(to_) && is_eviction(reply));
}

bool forwarder_t::issue_passes(const wire::fwd_t& frame, bytes_t route_back) noexcept {
  if (to_.rights == rights_t::admin) return true;
  if (frame.op == op_t::reply) {
    return !frame.rest.empty() || !ends_in_subscription(frame.dst) ||
           passes_t::issue_for_evictions(to_, from_);
  }
  if (frame.src.empty()) return true;
  if (is_subscribe(frame) && to_.rights < rights_t::write && !ends_in_subscription(frame.src) &&
      !passes_t::issue(to_, from_, route_back)) {
    return false;
  }
  const bool is_delivery = is_asked_for(frame) && seed_at_end(frame.src) == seed_t::kind_t::none;
  return is_delivery || ends_in_secret(frame.src) || passes_t::issue_for_replies(to_, from_);
}

// The next node sees only this one's rights, so the sender's are applied here.
rights_t forwarder_t::rights_needed(const wire::fwd_t& frame) const noexcept {
  if (frame.op == op_t::read || frame.op == op_t::await) return rights_t::read;
  const result_t<wire::field_t> field = wire::field_t::parse(frame.field);
  if (frame.op != op_t::write || !field) return rights_t::admin;
  if (field->levels().empty()) {
    const bool may_create = frame.argument.is(type_t::point) && frame.argument.is_structured();
    return may_create && to_.rights == rights_t::admin ? rights_t::admin : rights_t::write;
  }
  const wire::level_t& first = field->levels().front();
  if (first.name == "settings") return rights_t::write;
  if (first.name != kSubscribersField) return rights_t::admin;
  if (first.mode == level_mode_t::append) {
    // A target of one segment cannot lead through a mount, so it wires no third party.
    const bytes_t target = wire::find_child(frame.argument, type_t::path).body();
    return target.empty() || seed_t::is_one_segment(target) ? rights_t::read : rights_t::admin;
  }
  // A plain node refuses SETTINGS, and a Tracer node applies them only to the subscription with the
  // very same route.
  return ends_in_subscription(frame.src) && frame.argument.is(type_t::settings) ? rights_t::read
                                                                                : rights_t::admin;
}

// What Tracer nodes send is paced by credit, which many flows on one link can add up past its
// limit.
bool forwarder_t::has_room(const wire::fwd_t& frame) const noexcept {
  if (!to_.router.is_swollen(to_)) return true;
  const bool is_paced = seed_at_end(frame.dst) != seed_t::kind_t::none ||
                        seed_at_end(frame.src) != seed_t::kind_t::none;
  return is_paced && to_.router.may_swell(to_);
}

status_t forwarder_t::relay(const wire::fwd_t& frame, graph::value_t* block) noexcept {
  const bytes_t arrival =
      frame.op == op_t::reply && !is_eviction(frame) ? bytes_t() : from_.mount->key();
  const std::size_t src_size = arrival.size() + frame.src.size();
  if (src_size > kMaxRouteBytes) return status_t::invalid_path;
  if (!to_.link) return status_t::link_down;

  wire::writer_t lead(to_.source);
  lead.extend(wire::kMaxHeaderBytes);
  lead.number(static_cast<std::uint8_t>(frame.op));
  lead.opaque(type_t::path, frame.dst.subspan(to_.mount->key().size()));
  if (frame.field) lead.raw(frame.field.whole());
  std::byte* src = lead.extend(wire::kMinHeaderBytes + src_size);
  if (!src) return status_t::backpressure;
  src = header_t::of(type_t::path, src_size).write(src);
  copy_bytes(copy_bytes(src, arrival), frame.src);
  if (!issue_passes(frame, {src, src_size})) return status_t::backpressure;

  const auto src_offset = static_cast<std::size_t>(src - lead.bytes().data());

  // The timestamp is kept, and the CRC, which was checked, is dropped.
  const bytes_t later = later_children(frame);
  const bytes_t timestamp = frame.frame.timestamp();
  const std::uint8_t stamp_bits =
      timestamp.empty() ? 0 : wire::opt::kTimestamp | wire::opt::kRelativeTime;
  const header_t header =
      header_t::of(type_t::fwd, lead.bytes().size() - wire::kMaxHeaderBytes + later.size(),
                   wire::opt::kStructured | (frame.frame.header.options & stamp_bits));
  if (header.total_size() > to_.max_frame) return status_t::backpressure;
  const std::size_t unused = wire::kMaxHeaderBytes - header.size();
  header.write(lead.bytes().data() + unused);

  frame_t out{.lead = {}, .tail = later};
  const run_offer_t offer = from_.is_wide() ? run_offer_t() : find_run_offer(frame);
  if (block && !offer.at) {
    block->narrow(static_cast<std::size_t>(later.data() - block->payload().data()),
                  header_t::of(type_t::value, later.size()));
    out = {.lead = {}, .value = block, .tail = timestamp};
  } else if (!timestamp.empty() || offer.at) {
    lead.raw(later);
    if (offer.at && lead.ok())
      lead.bytes().last(later.size())[offer.at - later.data()] &= ~offer.bits;
    out.tail = timestamp;
  }
  if (!lead.ok()) return status_t::backpressure;
  out.lead = lead.bytes().subspan(unused);

  if (!has_room(frame)) return status_t::backpressure;
  if (frame.op == op_t::await && !frame.src.empty() &&
      !relayed_awaits_t::add(from_, to_, lead.bytes().subspan(src_offset, src_size), frame.dst)) {
    return status_t::backpressure;
  }
  const mem::guard_scope_t lock(to_.guard);
  to_.link->send(out);
  return status_t::ok;
}

bool forwarder_t::advertise(bytes_t route) noexcept {
  wire::fwd_t write{};
  write.op = op_t::write;
  write.dst = route;
  if (failed(authorise(write)) || !to_.link) return false;
  if (!has_room(write)) return true;
  const mem::guard_scope_t lock(to_.guard);
  (void)to_.labels->issue(*to_.link, route.subspan(to_.mount->key().size()));
  return true;
}

void forwarder_t::forward_compact(const wire::fwd_t& write, graph::value_t* block) noexcept {
  if (failed(authorise(write))) return;
  const auto value = graph::value_ref_t::adopt(take_value(to_.source, write.argument, block));
  const bytes_t onward = write.dst.subspan(to_.mount->key().size());
  if (!value || !has_room(write) || write.frame.whole().size() + onward.size() > to_.max_frame)
    return;
  const mem::guard_scope_t lock(to_.guard);
  if (const labels_t::label_t label = to_.labels->issue(*to_.link, onward)) {
    labels_t::send_value(*to_.link, label, *value);
  } else {
    fwd_builder_t(to_.source, op_t::write, onward, {}).send(*to_.link, value.get());
  }
}

}  // namespace tr::net
