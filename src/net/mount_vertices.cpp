#include "mount_vertices.hpp"

#include <tracer/graph/dispatch.hpp>
#include <tracer/net/feed.hpp>
#include <tracer/wire/field.hpp>

namespace tr::net {
namespace {

graph::value_ref_t state_value(peer_t& mount) noexcept {
  const link_state_t state = mount.router.state_of(mount);
  return graph::value_ref_t::adopt(graph::value_t::copy(mount.source,
                                                        wire::header_t::of(wire::type_t::value, 1),
                                                        std::as_bytes(std::span(&state, 1))));
}

outcome_t list_peers(const peer_t& asker, const peer_t& mount) noexcept {
  graph::graph_t tree(asker.source, {});
  wire::writer_t out(asker.source, asker.max_frame);
  if (!add_mounts(asker, mount.mount->key(), tree)) out.fail();
  tree.write_children(*tree.find({}).vertex, out);
  return outcome_of(out, asker.source);
}

}  // namespace

bool is_listing(const wire::fwd_t& request) noexcept {
  const result_t<wire::field_t> field = wire::field_t::parse(request.field);
  return request.op == wire::op_t::read && field && field->levels().size() == 1 &&
         field->levels()[0].name == kChildrenField &&
         field->levels()[0].mode != wire::level_t::mode_t::indexed;
}

outcome_t outcome_of(const wire::writer_t& out, mem::block_source_t& source) noexcept {
  const graph::value_t* value =
      out.ok() ? take_value(source, wire::reader_t(out.bytes()).next(), nullptr) : nullptr;
  return {value ? status_t::ok : status_t::backpressure, graph::value_ref_t::adopt(value)};
}

bool serve_link_vertex(peer_t& asker, peer_t& mount, const wire::fwd_t& request,
                       instant_t now) noexcept {
  const bool lists = is_listing(request);
  if ((request.field && !lists) || request.op > wire::op_t::await ||
      !mount.is_reachable_by(asker)) {
    return false;
  }
  const return_address_t address = return_address_t::of(request);
  outcome_t outcome;
  if (!asker.router.graph().allows(asker.subject(), request.dst, graph::right_t::read)) {
    outcome.status = status_t::denied;
  } else if (lists) {
    outcome = list_peers(asker, mount);
  } else if (request.op == wire::op_t::read) {
    outcome.result = state_value(mount);
    if (!outcome.result) outcome.status = status_t::backpressure;
  } else {
    outcome.status =
        asker.replies.send_on_write(address, request.dst, await_deadline(request, now));
    if (!failed(outcome.status)) return true;
  }
  asker.replies.send(address, std::move(outcome));
  return true;
}

void deliver_link_state(peer_t& mount, graph::edge_t* edge) noexcept {
  if constexpr (!config_t::kRoutes) return;
  graph::graph_t& graph = mount.router.graph();
  const bytes_t key = mount.mount->key();
  const std::size_t slots = edge ? 1 : graph.slot_count(key);
  const graph::value_ref_t state = slots != 0 ? state_value(mount) : graph::value_ref_t();
  for (std::size_t slot = 0; state && slot < slots; ++slot) {
    graph::delivery_t delivery(*state, *mount.mount);
    graph::edge_t* hearer = edge ? edge : graph.edge_at(key, slot);
    const feed_t* feed = feed_t::of(hearer);
    if (hearer && !(feed && feed->is_for_domain())) graph::deliver(*hearer, delivery);
  }
}

result_t<std::size_t> add_mounts(const peer_t& asker, bytes_t key, graph::graph_t& tree) noexcept {
  std::size_t count = 0;
  const mem::guard_scope_t lock(asker.router.guard);
  for (const peer_t& peer : asker.router.peers()) {
    const bytes_t mount = peer.mount->key();
    if (mount.size() <= key.size() || !starts_with(mount, key) || !peer.is_reachable_by(asker) ||
        peer.is_out_of_reach) {
      continue;
    }
    const bytes_t below = mount.subspan(key.size());
    if (!tree.open(below.first(1 + static_cast<std::size_t>(below[0])))) {
      return std::unexpected(status_t::backpressure);
    }
    ++count;
  }
  return count;
}

}  // namespace tr::net
