#include <tracer/net/feed.hpp>
#include <tracer/net/inbound_write.hpp>
#include <tracer/net/ingress.hpp>
#include <tracer/net/stand_in.hpp>

#include "forwarder.hpp"
#include "gateway.hpp"
#include "mount_vertices.hpp"
#include "terminus.hpp"

namespace tr::net {

using kind_t = seed_t::kind_t;
using wire::op_t;

namespace {

// A barrier's seed has a second number too.
bool is_domain_read(const wire::fwd_t& frame) noexcept {
  const seed_t seed = seed_t::of_whole(frame.src);
  return frame.op == op_t::read && !frame.argument && seed.charge == 1 &&
         (seed.is(kind_t::request) || seed.is(kind_t::own_value));
}

bool is_numbered(const peer_t& peer, const wire::fwd_t& frame, const seed_t& seed) noexcept {
  return seed.position != 0 && peer.lossy && seed_t::is_one_segment(frame.src);
}

// Of a write that is to be passed on, where its position will mean nothing.
bool is_late_or_repeated(peer_t& peer, const wire::fwd_t& frame) noexcept {
  if (!peer.lossy || frame.op != op_t::write) return false;
  const seed_t seed = seed_t::of_whole(frame.src);
  return is_numbered(peer, frame, seed) &&
         !peer.lane_positions->advance(seed, peer.router.limits().max_per_peer);
}

}  // namespace

void ingress_t::operator()(bytes_t bytes, graph::value_t* block) noexcept {
  peer_.totals.bytes_received.add(bytes.size());
  wire::fwd_t frame;
  if (!frame.parse(bytes, peer_.source)) [[unlikely]] {
    if constexpr (config_t::kRoutes) on_other(bytes, block);
  } else if (frame.op == op_t::write && !frame.field && find_leg(frame.dst)) [[likely]] {
    if (subscription_) leg_->deliver(*subscription_, frame, block);
    return;
  } else {
    route(frame, block);
  }
  peer_.router.run_reports();
}

// True if `dst` is a subscription's seed, though that subscription may have ended.
bool ingress_t::find_leg(bytes_t dst) noexcept {
  if constexpr (!config_t::kRoutes) return false;
  if (dst.size() == leg_seed_size_ &&
      std::ranges::equal(dst, std::span(leg_seed_).first(dst.size()))) {
    return true;
  }
  const seed_t seed = dst.size() <= leg_seed_.size() ? seed_t::of_whole(dst) : seed_t();
  if (!seed.is(kind_t::subscription)) return false;
  std::ranges::copy(dst, leg_seed_.begin());
  leg_seed_size_ = dst.size();
  look_up_leg(seed.number);
  return true;
}

void ingress_t::look_up_leg(std::uint32_t number) noexcept {
  leg_number_ = number;
  const mem::guard_scope_t lock(peer_.router.guard);
  addressee_t* addressee = peer_.router.find(number, peer_);
  leg_ = addressee ? addressee->as_leg() : nullptr;
  subscription_ = leg_ ? leg_->subscription() : nullptr;
}

peer_t* ingress_t::find_mount(bytes_t dst) noexcept {
  if constexpr (!config_t::kRoutes) return nullptr;
  if (!mount_ || mount_->kind == peer_t::kind_t::bus || !starts_with(dst, mount_->mount->key())) {
    mount_ = peer_.router.find_mount(dst);
  }
  return mount_.get();
}

void ingress_t::route(const wire::fwd_t& frame, graph::value_t* block) noexcept {
  const bool is_home = seed_t::of_whole(frame.dst).kind != kind_t::none;
  peer_t* mount = is_home ? nullptr : find_mount(frame.dst);
  if (mount && peer_.is_member() && is_domain_read(frame)) {
    peer_.replies.send(return_address_t::of(frame), {.status = status_t::not_found});
  } else if (mount && forwarder_t(peer_, *mount).leads_through(frame)) {
    if (!is_late_or_repeated(peer_, frame)) forwarder_t(peer_, *mount).forward(frame, block);
  } else if (frame.op == op_t::reply) {
    on_reply(frame, block);
  } else if (frame.op == op_t::read && !frame.field && find_leg(frame.dst)) {
    if (subscription_) leg_->on_barrier(frame);
    if (!frame.src.empty()) peer_.replies.send(return_address_t::of(frame), {});
  } else {
    on_request(frame, mount, block);
  }
}

void ingress_t::on_request(const wire::fwd_t& frame, peer_t* mount,
                           graph::value_t* block) noexcept {
  const seed_t seed = seed_t::parse(wire::last_segment(frame.src));
  if (seed.is(kind_t::probe)) {
    peer_.replies.send(return_address_t::of(frame), {});
    return;
  }
  if (seed.is(kind_t::write_probe)) {
    inbound_write_t::on_probe(peer_, frame);
    return;
  }
  if (is_numbered(peer_, frame, seed)) {
    peer_.gap = peer_.lane_positions->advance(seed, peer_.router.limits().max_per_peer);
    if (peer_.gap) terminus_t(peer_, frame, block, now_).serve();
    peer_.gap.reset();
    return;
  }
  if (config_t::kRoutes && frame.op != op_t::write && !frame.src.empty() &&
      peer_.rights != rights_t::none && wire::check_key(frame.dst) == wire::path_fault_t::none) {
    if (mount ? serve_link_vertex(peer_, *mount, frame, now_) : gather(peer_, frame, seed, now_)) {
      return;
    }
  }
  terminus_t(peer_, frame, block, now_).serve();
}

void ingress_t::on_reply(const wire::fwd_t& frame, graph::value_t* block) noexcept {
  const auto kind = frame.argument.number<std::uint8_t>();
  if (!kind) return;
  const seed_t seed = seed_t::of_whole(frame.dst);
  const wire::tlv_t result = wire::reader_t(frame.rest).next();
  const bool succeeded = *kind == static_cast<std::uint8_t>(wire::reply_kind_t::result);
  const reply_t reply{seed, frame.src, succeeded ? status_t::ok : wire::read_error(result), result,
                      block};
  if (seed.is(kind_t::none)) {
    if (reply.status == status_t::invalid_path) feed_t::evict(peer_, frame.src);
    return;
  }

  router_t& router = peer_.router;
  const mem::guard_scope_t lock(router.guard);
  if (!config_t::kRoutes || (!seed.is_acknowledged_write() && !seed.is(kind_t::write_probe))) {
    if (addressee_t* addressee = router.find(seed.number, peer_)) addressee->on_reply(reply);
    // A leg may have taken a new number.
    leg_seed_size_ = SIZE_MAX;
    leg_number_ = 0;
    return;
  }
  const mem::guard_scope_t peer_lock(peer_.guard);
  outbox_t::shortfall_t shortfall = peer_.outbox->on_reply(reply);
  if (shortfall.count == 0) return;
  peer_.totals.lost.add(shortfall.count);
  router.note_failure({shortfall.status, std::move(shortfall.path), shortfall.count});
}

void ingress_t::on_other(bytes_t bytes, graph::value_t* block) noexcept {
  if (peer_.is_member() && same_bytes(bytes, kEmptyStatus)) stand_in_t::dismiss(peer_);
  const wire::tlv_t frame = wire::reader_t(bytes).next();
  wire::reader_t children(frame);
  const auto label = children.next().number<labels_t::label_t>().value_or(0);
  if (label == 0 || failed(wire::check_tree(bytes, peer_.source))) return;
  const wire::tlv_t second = children.next();

  if (frame.is(kCompact) && second) {
    on_compact(frame, label, second, block);
  } else if (frame.is(kHandleNack)) {
    const mem::guard_scope_t lock(peer_.guard);
    if (!peer_.link->is_congested()) peer_.labels->advertise_again(*peer_.link, label);
  } else if (frame.is(kAdvertise) && second.is(wire::type_t::path) &&
             wire::check_key(second.body()) == wire::path_fault_t::none) {
    const bytes_t route = second.body();
    peer_t* mount = find_mount(route);
    if (mount && forwarder_t(peer_, *mount).leads_through(route)) {
      if (forwarder_t(peer_, *mount).advertise(route))
        peer_.labels->bind(label, route, mount->connection);
    } else if (peer_.rights >= rights_t::write) {
      peer_.labels->bind(label, route, 0);
    }
  }
}

void ingress_t::on_compact(const wire::tlv_t& frame, labels_t::label_t label,
                           const wire::tlv_t& value, graph::value_t* block) noexcept {
  const labels_t::binding_t* binding = peer_.labels->find(label);
  peer_t* onward = binding && binding->connection != 0 ? find_mount(binding->route()) : nullptr;
  if (!binding || binding->connection != (onward && onward->link ? onward->connection : 0)) {
    const mem::guard_scope_t lock(peer_.guard);
    if (!peer_.link->is_congested()) labels_t::send_nack(*peer_.link, label);
    return;
  }
  wire::fwd_t write{};
  write.frame = frame;
  write.op = op_t::write;
  write.dst = binding->route();
  write.argument = value;
  if (onward) {
    forwarder_t(peer_, *onward).forward_compact(write, block);
  } else {
    terminus_t(peer_, write, block, now_).serve();
  }
}

}  // namespace tr::net
