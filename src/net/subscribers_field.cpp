#include <tracer/net/feed.hpp>

#include "gateway.hpp"
#include "mount_vertices.hpp"
#include "terminus.hpp"

// The terminus's handling of `:subscribers`.
namespace tr::net {

using level_mode_t = wire::level_t::mode_t;

namespace {

struct destination_t {
  peer_ref_t peer;
  bytes_t route;
  bool is_third_party;
};

// Deliveries follow `src`, unless the SUBSCRIBER's target leads through one of our mounts.
result_t<destination_t> destination_of(peer_t& asker, const wire::fwd_t& request) noexcept {
  const bytes_t target = wire::find_child(request.argument, wire::type_t::path).body();
  peer_ref_t third;
  if (wire::check_key(target) == wire::path_fault_t::none) third = asker.router.find_mount(target);
  if (!third || third->mount->key().size() == target.size()) {
    // A Tracer node that asks under a request's seed wants a wire, and nothing sent to itself.
    if (seed_t::parse(wire::last_segment(request.src)).kind == seed_t::kind_t::request)
      return std::unexpected(status_t::invalid_path);
    return destination_t{peer_ref_t::retain(&asker), request.src, false};
  }
  if (asker.rights != rights_t::admin) return std::unexpected(status_t::denied);
  if (third->kind != peer_t::kind_t::dialled) return std::unexpected(status_t::invalid_path);
  if (!third->link) return std::unexpected(status_t::link_down);
  const bytes_t route = target.subspan(third->mount->key().size());
  return destination_t{std::move(third), route, true};
}

}  // namespace

terminus_t::answer_t terminus_t::on_subscribers(levels_t field, bool exists) noexcept {
  // A Tracer node may subscribe to, and count the subscribers of, a vertex that is yet to come.
  const bool may_be_early =
      seed_.kind == seed_t::kind_t::subscription || seed_.kind == seed_t::kind_t::count;
  if (!exists) {
    const peer_ref_t mount = router_.find_mount(request_.dst);
    const bool is_there =
        mount ? mount->is_reachable_by(peer_) : may_be_early || router_.is_gateway_for(peer_);
    if (!is_there) return refuse(status_t::not_found);
  }
  const bool writes = request_.op == wire::op_t::write;
  if (writes && !request_.argument) return refuse(status_t::type_mismatch);
  if (field.size() != 1) return refuse(status_t::no_such_field);
  if (!writes) {
    return graph_.allows(peer_.subject(), request_.dst, graph::right_t::read)
               ? read_subscribers(field[0])
               : refuse(status_t::denied);
  }
  switch (field[0].mode) {
    case level_mode_t::append:
      return subscribe();
    case level_mode_t::indexed:
      return write_slot(field[0].index);
    case level_mode_t::wildcard:
      return refuse(status_t::invalid_path);
    case level_mode_t::scalar:
      break;
  }
  return refuse(status_t::no_such_field);
}

terminus_t::answer_t terminus_t::read_subscribers(const wire::level_t& level) noexcept {
  if (level.mode == level_mode_t::wildcard) return refuse(status_t::no_such_field);
  if (level.mode == level_mode_t::indexed) {
    const graph::edge_t* edge = graph_.edge_at(request_.dst, level.index);
    if (!edge || edge->record().empty()) return refuse(status_t::not_found);
    return result([&](wire::writer_t& out) { out.raw(edge->record()); });
  }
  const graph::graph_t::found_t found = graph_.survey(request_.dst);
  return result([&](wire::writer_t& out) {
    if (seed_.kind == seed_t::kind_t::count) {
      out.nest(wire::type_t::settings,
               [&] { out.pair(key::kCount, std::uint64_t{found.subscribers}); });
      return;
    }
    out.nest(wire::type_t::point, [&] {
      if (!found.vertex) return;
      for_each_edge(*found.vertex, [&](const graph::edge_t& edge) { out.raw(edge.record()); });
    });
  });
}

terminus_t::answer_t terminus_t::subscribe() noexcept {
  // A subscription keeps its record and its route, so neither may be of any size.
  constexpr std::size_t kMaxKeptBytes = 4096;
  const wire::tlv_t& subscriber = request_.argument;
  if (!subscriber.is(wire::type_t::subscriber)) return refuse(status_t::type_mismatch);
  const result_t<destination_t> to = destination_of(peer_, request_);
  if (!to) return refuse(to.error());
  if (!graph_.allows(peer_.subject(), request_.dst, graph::right_t::subscribe)) {
    return refuse(status_t::denied);
  }
  if (!is_below(to->peer->feed_count) ||
      subscriber.header.length + to->route.size() > kMaxKeptBytes) {
    return refuse(status_t::backpressure);
  }

  terms_t terms = terms_t::read(subscriber);
  if (to->is_third_party) terms.credit = 0;
  if (!feed_t::supersede(*to->peer, request_.dst, to->route, terms.series)) return {};
  feed_t* feed = feed_t::open(*to->peer, request_.dst, to->route, terms, subscriber);
  if (!feed) return refuse(status_t::backpressure);
  const peer_ref_t mount = router_.find_mount(request_.dst);
  if (mount && terms.current) deliver_link_state(*mount, feed);

  answer_t answer = outcome_t{};
  if (terms.credit != 0) answer = result([&](wire::writer_t& out) { feed->grant().write(out); });
  status_t status = answer ? answer->status : status_t::ok;
  if (answer && !failed(status) && !mount && router_.is_gateway_for(*to->peer)) {
    status = relay_members(*feed, request_.dst, terms, return_address_t::of(request_),
                           std::move(*answer), now_);
    answer.reset();
  }
  if (!failed(status)) return answer;
  feed->cancel();
  return refuse(status);
}

terminus_t::answer_t terminus_t::write_slot(std::uint16_t slot) noexcept {
  const wire::tlv_t& payload = request_.argument;
  feed_t* feed = feed_t::of(graph_.edge_at(request_.dst, slot));
  const bool clears = payload.is(wire::type_t::status) && payload.header.length == 0;

  // A Tracer consumer speaks only for the subscription with its very own route.
  if (seed_.kind == seed_t::kind_t::subscription) {
    if (!feed || !feed->delivers_to(peer_, request_.src)) return refuse(status_t::not_found);
    if (wire::find_number<std::uint8_t>(payload, key::kCancel)) {
      feed->cancel();
      return outcome_t{};
    }
    const auto consumed = wire::find_number<std::uint64_t>(payload, key::kConsumed);
    if (!consumed) return refuse(status_t::type_mismatch);
    feed->on_consumed(*consumed, return_address_t::of(request_));
    return {};
  }

  if (payload.is(wire::type_t::subscriber)) {
    return refuse(may(rights_t::admin) ? status_t::no_such_field : status_t::denied);
  }
  if (!clears) return refuse(status_t::type_mismatch);
  const bool may_clear_any =
      may(rights_t::admin) && graph_.allows(peer_.subject(), request_.dst, graph::right_t::write);
  if (feed && &feed->peer() != &peer_ && !may_clear_any) return refuse(status_t::denied);
  if (feed) feed->cancel();
  return outcome_t{};
}

}  // namespace tr::net
