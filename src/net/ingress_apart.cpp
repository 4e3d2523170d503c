#include <tracer/net/ingress.hpp>

// Frames that come in pieces.
namespace tr::net {

using graph::value_t;
using wire::header_t;

std::uint32_t ingress_t::leg_of(bytes_t head) noexcept {
  wire::reader_t children(head);
  const auto op = children.next().number<std::uint8_t>();
  const wire::tlv_t dst = children.next();
  const wire::tlv_t src = children.next();
  const seed_t seed = seed_t::of_whole(dst.body());
  const bool is_bare = op == static_cast<std::uint8_t>(wire::op_t::write) &&
                       dst.is(wire::type_t::path) && src.is(wire::type_t::path) &&
                       src.body().empty() && children.rest().empty();
  return is_bare && seed.kind == seed_t::kind_t::subscription ? seed.number : 0;
}

void ingress_t::deliver(std::uint32_t leg, bytes_t payload, value_t* linked) noexcept {
  if (leg != leg_number_) {
    leg_seed_size_ = SIZE_MAX;
    look_up_leg(leg);
  }
  peer_.totals.bytes_received.add(payload.size());
  const auto header = header_t::of(wire::type_t::value, payload.size());
  wire::fwd_t frame;
  frame.argument = {header, payload.data() - header.size()};
  if (subscription_) leg_->deliver(*subscription_, frame, linked);
}

// With two lengths cut short, the ends are a frame in their own right, which the grammar checks.
bool ingress_t::take_apart(mut_bytes_t ends, std::size_t lead_size, value_t& payload) noexcept {
  const header_t inner = payload.header();
  wire::flat_cursor_t cursor(ends);
  header_t outer{};
  header_t found{};
  if (!failed(wire::peek_header(cursor, 0, lead_size, outer)) &&
      outer.size() + inner.size() <= lead_size && outer.length >= inner.length &&
      !failed(wire::peek_header(cursor, lead_size - inner.size(), inner.size(), found)) &&
      found == inner) {
    std::byte* gap = ends.data() + lead_size;
    header_t{outer.type, outer.options, outer.length - inner.length}.write(ends.data());
    header_t{inner.type, inner.options, 0}.write(gap - inner.size());
    if (take_hollow(ends, gap, payload)) return true;
    outer.write(ends.data());
    inner.write(gap - inner.size());
  }

  const bytes_t lead = ends.first(lead_size);
  const auto whole = mem::ref_t<value_t>::adopt(
      value_t::allocate(peer_.source, ends.size() + inner.length, lead.size()));
  if (!whole) return false;
  copy_bytes(copy_bytes(copy_bytes(whole->fill().data(), lead), payload.payload()),
             ends.subspan(lead_size));
  (*this)(whole->payload(), whole.get());
  return true;
}

// False, having done nothing, for a frame that needs its payload in place.
bool ingress_t::take_hollow(bytes_t hollow, const std::byte* gap, value_t& payload) noexcept {
  wire::fwd_t frame;
  if (!frame.parse(hollow, peer_.source) || frame.field) return false;
  const auto is_hollow = [&](const wire::tlv_t& tlv) {
    return tlv.body().data() == gap && tlv.header.options == payload.header().options &&
           tlv.is(wire::type_t::value);
  };
  if (frame.op == wire::op_t::write && is_hollow(frame.argument) && find_leg(frame.dst)) {
    frame.argument.header = payload.header();
    if (subscription_) leg_->deliver(*subscription_, frame, &payload);
  } else if (frame.op == wire::op_t::reply && is_hollow(wire::reader_t(frame.rest).next()) &&
             seed_t::of_whole(frame.dst).kind != seed_t::kind_t::none) {
    on_reply(frame, &payload);
    peer_.router.run_reports();
  } else {
    return false;
  }
  peer_.totals.bytes_received.add(hollow.size() + payload.header().length);
  return true;
}

}  // namespace tr::net
