#include <tracer/net/ingress.hpp>
#include <tracer/net/stand_in.hpp>

#include "terminus.hpp"

namespace tr::net {

using kind_t = seed_t::kind_t;

void ingress_t::operator()(bytes_t bytes, graph::value_t* block) noexcept {
  wire::fwd_t frame;
  if (!frame.parse(bytes, peer_.source)) [[unlikely]] {
    if (peer_.is_member() && same_bytes(bytes, kEmptyStatus)) stand_in_t::dismiss(peer_);
    return;
  }
  const seed_t seed = seed_t::of_whole(frame.dst);
  const bool for_leg = seed.kind == kind_t::subscription && !frame.field;
  if (for_leg && frame.op == wire::op_t::write) [[likely]] {
    if (frame.argument && find_leg(seed.number)) leg_->deliver(*subscription_, frame, block);
    return;
  }
  if (frame.op == wire::op_t::reply) {
    on_reply(frame, seed, block);
  } else if (for_leg && frame.op == wire::op_t::read) {
    on_barrier(frame, seed.number);
  } else {
    terminus_t(peer_, frame, block, now_).serve();
  }
  peer_.router.report_states();
}

inline bool ingress_t::find_leg(std::uint32_t id) noexcept {
  if (id != leg_id_) {
    const mem::guard_scope_t lock(peer_.router.guard);
    addressee_t* addressee = peer_.router.find(id, peer_);
    leg_id_ = id;
    leg_ = addressee ? addressee->as_leg() : nullptr;
    subscription_ = leg_ ? leg_->subscription() : nullptr;
  }
  return subscription_ != nullptr;
}

void ingress_t::on_barrier(const wire::fwd_t& frame, std::uint32_t id) noexcept {
  if (find_leg(id)) leg_->on_barrier(frame.argument);
  if (!frame.src.empty()) peer_.replies.send(return_address_t::of(frame), {});
}

void ingress_t::on_reply(const wire::fwd_t& frame, seed_t seed, graph::value_t* block) noexcept {
  const auto kind = frame.argument.number<std::uint8_t>();
  if (!kind || seed.kind == kind_t::none) return;
  const wire::tlv_t result = wire::reader_t(frame.rest).next();
  const bool succeeded = *kind == static_cast<std::uint8_t>(wire::reply_kind_t::result);
  const reply_t reply{succeeded ? status_t::ok : wire::read_error(result), result, block};

  router_t& router = peer_.router;
  const mem::guard_scope_t lock(router.guard);
  if (seed.kind != kind_t::write && seed.kind != kind_t::waiting_write) {
    if (addressee_t* addressee = router.find(seed.number, peer_)) addressee->on_reply(reply);
    return;
  }
  const mem::guard_scope_t peer_lock(peer_.guard);
  if (!peer_.outbox.on_acknowledged(seed.number) || succeeded) return;
  const bool named = wire::check_key(frame.src) == wire::path_fault_t::none;
  graph::origin_ref_t path =
      graph::origin_t::make(peer_.source, peer_.mount->key(), named ? frame.src : bytes_t());
  router.note_failure({reply.status, path ? std::move(path) : peer_.mount, 1});
}

}  // namespace tr::net
