#include <tracer/net/feed.hpp>

#include "gateway.hpp"
#include "mount_vertices.hpp"
#include "terminus.hpp"

// The terminus's handling of `:subscribers`.
namespace tr::net {

using level_mode_t = wire::level_t::mode_t;

namespace {

struct destination_t {
  peer_ref_t third_party;
  bytes_t route;
};

// Deliveries follow `src`, unless the SUBSCRIBER's target leads through one of our mounts.
status_t find_third_party(peer_t& asker, const wire::tlv_t& subscriber,
                          destination_t& to) noexcept {
  if constexpr (!config_t::kRoutes) return status_t::ok;
  const bytes_t target = wire::find_child(subscriber, wire::type_t::path).body();
  peer_ref_t third;
  if (wire::check_key(target) == wire::path_fault_t::none) third = asker.router.find_mount(target);
  if (!third || third->mount->key().size() == target.size()) return status_t::ok;
  if (asker.rights != rights_t::admin) return status_t::denied;
  if (third->kind != peer_t::kind_t::dialled) return status_t::invalid_path;
  if (!third->link) return status_t::link_down;
  to.route = target.subspan(third->mount->key().size());
  to.third_party = std::move(third);
  return status_t::ok;
}

}  // namespace

status_t terminus_t::on_subscribers(levels_t field, bool exists) noexcept {
  // A Tracer node may subscribe to, and count the subscribers of, a vertex that is yet to come.
  const bool may_be_early =
      seed_.is(seed_t::kind_t::subscription) || seed_.is(seed_t::kind_t::count);
  if (!exists) {
    const peer_ref_t mount = router_.find_mount(request_.dst);
    const bool is_there =
        mount ? mount->is_reachable_by(peer_) : may_be_early || router_.is_gateway_for(peer_);
    if (!is_there) return status_t::not_found;
  }
  const bool writes = request_.op == wire::op_t::write;
  if (writes && !request_.argument) return status_t::type_mismatch;
  if (field.size() != 1) return status_t::no_such_field;
  if (!writes) {
    return graph_.allows(peer_.subject(), request_.dst, graph::right_t::read)
               ? read_subscribers(field[0])
               : status_t::denied;
  }
  switch (field[0].mode) {
    case level_mode_t::append:
      return subscribe();
    case level_mode_t::indexed:
      return write_slot(field[0].index);
    case level_mode_t::wildcard:
      return status_t::invalid_path;
    case level_mode_t::scalar:
      break;
  }
  return status_t::no_such_field;
}

status_t terminus_t::read_subscribers(const wire::level_t& level) noexcept {
  if (level.mode == level_mode_t::wildcard) return status_t::no_such_field;
  if (level.mode == level_mode_t::indexed) {
    const graph::edge_t* edge = graph_.edge_at(request_.dst, level.index);
    if (!edge || edge->record().empty()) return status_t::not_found;
    return result([&](wire::writer_t& out) { out.raw(edge->record()); });
  }
  const bool counts = seed_.is(seed_t::kind_t::count);
  const graph::graph_t::found_t found =
      counts ? graph_.survey(request_.dst) : graph_.find(request_.dst);
  return result([&](wire::writer_t& out) {
    if (counts) {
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

status_t terminus_t::subscribe() noexcept {
  // A subscription keeps its record and its route, so neither may be of any size.
  constexpr std::size_t kMaxKeptBytes = 4096;
  const wire::tlv_t& subscriber = request_.argument;
  if (!subscriber.is(wire::type_t::subscriber)) return status_t::type_mismatch;
  destination_t to{.third_party = {}, .route = request_.src};
  if (const status_t status = find_third_party(peer_, subscriber, to); failed(status))
    return status;
  // A Tracer node that asks under a request's seed wants a wire, and nothing sent to itself.
  if (!to.third_party && seed_.is(seed_t::kind_t::request)) return status_t::invalid_path;
  peer_t& consumer = to.third_party ? *to.third_party : peer_;
  if (!graph_.allows(peer_.subject(), request_.dst, graph::right_t::subscribe)) {
    return status_t::denied;
  }
  if (!is_below(consumer.feed_count) ||
      subscriber.header.length + to.route.size() > kMaxKeptBytes) {
    return status_t::backpressure;
  }

  terms_t terms = terms_t::read(subscriber);
  if (to.third_party) terms.credit = 0;
  if (!feed_t::supersede(consumer, request_.dst, to.route, terms.series)) return reply_later();
  feed_t* feed = feed_t::open(consumer, request_.dst, to.route, terms, subscriber);
  if (!feed) return status_t::backpressure;
  const peer_ref_t mount = router_.find_mount(request_.dst);
  if (mount && terms.current) deliver_link_state(*mount, feed);

  status_t status = status_t::ok;
  if (!terms.is_plain()) status = result([&](wire::writer_t& out) { feed->grant().write(out); });
  if (!failed(status) && !mount && router_.is_gateway_for(consumer)) {
    status = relay_members(*feed, request_.dst, terms, return_address_t::of(request_),
                           {.result = std::move(result_)}, now_);
    if (!failed(status)) return reply_later();
  }
  if (failed(status)) feed->cancel();
  return status;
}

status_t terminus_t::write_slot(std::uint16_t slot) noexcept {
  const wire::tlv_t& payload = request_.argument;
  feed_t* feed = feed_t::of(graph_.edge_at(request_.dst, slot));
  const bool clears = payload.is(wire::type_t::status) && payload.header.length == 0;

  // A Tracer consumer speaks only for the subscription with its very own route.
  if (seed_.is(seed_t::kind_t::subscription)) {
    if (!feed || !feed->delivers_to(peer_, request_.src)) return status_t::not_found;
    if (wire::find_number<std::uint8_t>(payload, key::kCancel)) {
      feed->cancel();
      return status_t::ok;
    }
    const auto consumed = wire::find_number<std::uint64_t>(payload, key::kConsumed);
    if (!consumed) return status_t::type_mismatch;
    feed->on_consumed(*consumed, return_address_t::of(request_));
    return reply_later();
  }

  if (payload.is(wire::type_t::subscriber)) {
    return may(rights_t::admin) ? status_t::no_such_field : status_t::denied;
  }
  if (!clears) return status_t::type_mismatch;
  const bool may_clear_any =
      may(rights_t::admin) && graph_.allows(peer_.subject(), request_.dst, graph::right_t::write);
  if (feed && &feed->peer() != &peer_ && !may_clear_any) return status_t::denied;
  if (feed) feed->cancel();
  return status_t::ok;
}

}  // namespace tr::net
