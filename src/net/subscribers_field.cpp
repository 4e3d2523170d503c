#include <tracer/net/feed.hpp>

#include "terminus.hpp"

// The terminus's handling of `:subscribers`.
namespace tr::net {

using level_mode_t = wire::level_t::mode_t;

terminus_t::answer_t terminus_t::on_subscribers(levels_t field, bool exists) noexcept {
  // A Tracer node may subscribe to, and count the subscribers of, a vertex that is yet to come.
  const bool may_be_early =
      seed_.kind == seed_t::kind_t::subscription || seed_.kind == seed_t::kind_t::count;
  if (!exists && (!may_be_early || router_.find_mount(request_.dst))) {
    return refuse(status_t::not_found);
  }
  const bool writes = request_.op == wire::op_t::write;
  if (writes && !request_.argument) return refuse(status_t::type_mismatch);
  if (field.size() != 1) return refuse(status_t::no_such_field);
  if (!writes) return read_subscribers(field[0]);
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

  // A target through one of our mounts asks us to wire a third party, which we do not do.
  const bytes_t target = wire::find_child(subscriber, wire::type_t::path).body();
  if (wire::check_key(target) == wire::path_fault_t::none) {
    const peer_ref_t third = router_.find_mount(target);
    if (third && third->mount->key().size() < target.size()) return refuse(status_t::invalid_path);
  }
  if (!is_below(peer_.feed_count) ||
      subscriber.header.length + request_.src.size() > kMaxKeptBytes) {
    return refuse(status_t::backpressure);
  }

  const result_t<std::uint16_t> slot = feed_t::open(peer_, request_.dst, request_.src, subscriber);
  if (!slot) return refuse(slot.error());
  if (terms_t::read(subscriber).credit == 0) return outcome_t{};
  answer_t answer = result([&](wire::writer_t& out) {
    out.nest(wire::type_t::settings, [&] { out.pair(key::kSlot, *slot); });
  });
  if (answer && failed(answer->status)) feed_t::of(graph_.edge_at(request_.dst, *slot))->cancel();
  return answer;
}

terminus_t::answer_t terminus_t::write_slot(std::uint16_t slot) noexcept {
  const wire::tlv_t& payload = request_.argument;
  feed_t* feed = feed_t::of(graph_.edge_at(request_.dst, slot));
  const bool own = feed && &feed->peer() == &peer_;

  const auto credit = wire::find_number<std::uint32_t>(payload, key::kCredit);
  if (seed_.kind == seed_t::kind_t::subscription && payload.is(wire::type_t::settings) && credit) {
    if (!own) return refuse(status_t::not_found);
    feed->grant(*credit);
    return {};
  }
  if (payload.is(wire::type_t::subscriber)) {
    return refuse(may(rights_t::admin) ? status_t::no_such_field : status_t::denied);
  }
  if (!payload.is(wire::type_t::status) || payload.header.length != 0) {
    return refuse(status_t::type_mismatch);
  }
  if (feed && !own && !may(rights_t::admin)) return refuse(status_t::denied);
  if (feed) feed->cancel();
  return outcome_t{};
}

}  // namespace tr::net
