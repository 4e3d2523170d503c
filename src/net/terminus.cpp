#include "terminus.hpp"

#include <tracer/graph/dispatch.hpp>
#include <tracer/net/inbound_write.hpp>

namespace tr::net {
namespace {

using wire::op_t;
using level_mode_t = wire::level_t::mode_t;

bool is_subscribe(std::span<const wire::level_t> field) noexcept {
  return field.size() == 1 && field[0].name == kSubscribersField &&
         field[0].mode == level_mode_t::append;
}

}  // namespace

terminus_t::terminus_t(peer_t& peer, const wire::fwd_t& request, graph::value_t* block,
                       instant_t now) noexcept
    : peer_(peer),
      router_(peer.router),
      graph_(peer.router.graph()),
      request_(request),
      block_(block),
      now_(now),
      seed_(seed_t::parse(wire::last_segment(request.src))) {}

void terminus_t::serve() noexcept {
  const result_t<wire::field_t> field = wire::field_t::parse(request_.field);
  const bool wants_reply = !request_.src.empty() && seed_.kind != seed_t::kind_t::group_write;
  if (!wants_reply && (request_.op != op_t::write || request_.asks_binding ||
                       (field && is_subscribe(field->levels())))) {
    return;
  }
  answer_t answer;
  if (request_.op > op_t::reply) {
    answer = refuse(status_t::type_mismatch);
  } else if (!field || wire::check_key(request_.dst) != wire::path_fault_t::none) {
    answer = refuse(status_t::invalid_path);
  } else if (const status_t debt = wants_reply ? check_debt() : status_t::ok; failed(debt)) {
    answer = refuse(debt);
  } else {
    answer = run(field->levels());
  }
  if (answer && wants_reply) peer_.replies.send(return_address_t::of(request_), std::move(*answer));
}

// A peer that asks and does not read is refused, and in the end dropped.
status_t terminus_t::check_debt() noexcept {
  constexpr std::size_t kMaxDebt = std::size_t{64} << 20;
  constexpr std::size_t kMaxRefusalBytes = std::size_t{16} << 20;
  const mem::guard_scope_t lock(peer_.guard);
  peer_.reply_debt = std::min(peer_.reply_debt, peer_.link->queued());
  if (peer_.is_member() || peer_.reply_debt <= kMaxDebt) return status_t::ok;
  if (peer_.reply_debt > kMaxDebt + peer_.max_frame + kMaxRefusalBytes) {
    peer_.link->abort("it sends requests and does not read the replies");
  }
  // Credit and unsubscribing are how it catches up.
  return request_.op == op_t::write && request_.argument && request_.field &&
                 !request_.argument.is(wire::type_t::subscriber)
             ? status_t::ok
             : status_t::backpressure;
}

terminus_t::answer_t terminus_t::run(levels_t field) noexcept {
  if (!may(rights_t::read)) return refuse(status_t::denied);
  const graph::graph_t::found_t found = graph_.find(request_.dst);
  if (request_.op == op_t::write && field.empty()) return write(found);
  if (request_.op != op_t::await && !field.empty() && field[0].name == kSubscribersField) {
    return on_subscribers(field, found.vertex != nullptr);
  }
  if (!found.vertex) return refuse(status_t::not_found);
  if (request_.op == op_t::await) return request_.field ? refuse(status_t::no_such_field) : await();
  if (field.empty()) return read(*found.vertex);
  if (request_.op == op_t::write && !request_.argument) return refuse(status_t::type_mismatch);
  if (request_.op == op_t::read && field.size() == 1 && field[0].name == "children" &&
      field[0].mode != level_mode_t::indexed) {
    return result([&](wire::writer_t& out) { graph_.write_children(*found.vertex, out); });
  }
  return refuse(status_t::no_such_field);
}

terminus_t::answer_t terminus_t::result_of(const wire::writer_t& out) noexcept {
  if (!out.ok()) return refuse(status_t::backpressure);
  auto value = graph::value_ref_t::adopt(
      take_value(peer_.source, wire::reader_t(out.bytes()).next(), nullptr));
  if (!value) return refuse(status_t::backpressure);
  return outcome_t{.result = std::move(value)};
}

terminus_t::answer_t terminus_t::read(const graph::vertex_t& vertex) noexcept {
  if (seed_.kind != seed_t::kind_t::own_value) {
    wire::writer_t branch(peer_.source, peer_.max_frame);
    if (graph_.write_branch(vertex, branch)) return result_of(branch);
  }
  graph::value_ref_t value = vertex.slot.load();
  if (!value) return refuse(status_t::not_found);
  return outcome_t{.result = std::move(value)};
}

result_t<graph::vertex_t*> terminus_t::create() noexcept {
  if (!may(rights_t::write) || !inbound_write_t::is_awaited(peer_, request_.dst) ||
      router_.find_mount(request_.dst)) {
    return std::unexpected(status_t::not_found);
  }
  // Ancestors count too, or one write could make hundreds of vertices for the price of one.
  const std::size_t missing = std::max<std::size_t>(graph_.count_missing(request_.dst), 1);
  graph::vertex_t* vertex =
      is_below(peer_.vertices_created + missing - 1) ? graph_.open(request_.dst) : nullptr;
  if (!vertex) return std::unexpected(status_t::backpressure);
  peer_.vertices_created += missing;
  return vertex;
}

terminus_t::answer_t terminus_t::write(const graph::graph_t::found_t& found) noexcept {
  using graph::delivery_t;
  if (router_.has_stopped()) return refuse(status_t::link_down);
  if (!request_.argument) {
    return refuse(found.registered ? status_t::type_mismatch : status_t::not_found);
  }
  if (!may(rights_t::write)) return refuse(status_t::denied);
  if (request_.argument.header.length > router_.limits().max_value) {
    return refuse(status_t::backpressure);
  }
  const result_t<graph::vertex_t*> vertex = found.registered ? found.vertex : create();
  if (!vertex) return refuse(vertex.error());
  const graph::value_t* value = take_value(peer_.source, request_.argument, block_);
  if (!value) return refuse(status_t::backpressure);

  const inbound_write_t inbound(peer_, seed_);
  delivery_t delivery(*value, **vertex, inbound.traits());
  delivery.lost = inbound.lost();
  graph::publish(**vertex, delivery);
  const bool held = inbound.hold_reply(return_address_t::of(request_), **vertex, delivery.size);
  return held ? answer_t() : outcome_t{};
}

terminus_t::answer_t terminus_t::await() noexcept {
  constexpr std::uint64_t kDefaultTimeout = 1'000'000'000;
  const std::uint64_t timeout = request_.argument.is(wire::type_t::value)
                                    ? wire::load_any(request_.argument.body())
                                    : kDefaultTimeout;
  if (timeout == 0) return refuse(status_t::timeout);
  const instant_t deadline =
      now_ + static_cast<instant_t>(std::min<std::uint64_t>(timeout, kNever / 2));
  const status_t status =
      peer_.replies.send_on_write(return_address_t::of(request_), request_.dst, deadline);
  return failed(status) ? refuse(status) : answer_t();
}

}  // namespace tr::net
