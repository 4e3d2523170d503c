#include <tracer/net/feed.hpp>
#include <tracer/net/inspection.hpp>

// What a node says of its own vertices, links and subscriptions.
namespace tr::net {
namespace {

constexpr std::size_t kPreviewBytes = 128;

bytes_t subject_of(const scope_t& scope) noexcept {
  return scope.asker ? scope.asker->subject() : bytes_t();
}

bool may_read(const scope_t& scope, bytes_t key) noexcept {
  return scope.router.graph().allows(subject_of(scope), key, graph::right_t::read);
}

bool may_see(const scope_t& scope, const peer_t& peer) noexcept {
  return (!scope.asker || peer.is_reachable_by(*scope.asker)) && may_read(scope, peer.mount->key());
}

bool overlaps(const scope_t& scope, bytes_t key) noexcept {
  return (starts_with(key, scope.key) || starts_with(scope.key, key)) && may_read(scope, key);
}

// The graph's guard is taken anew for each vertex, so that a large tree holds up nobody for long.
// The limit on a key's segments bounds the depth.
void write_vertices(const scope_t& scope, wire::writer_t& key, std::size_t levels,
                    wire::writer_t& out) noexcept {
  graph::graph_t& graph = scope.router.graph();
  const graph::graph_t::found_t found = graph.survey(key.bytes());
  if (!found.vertex || !may_read(scope, key.bytes())) return;
  record_t record{.kind = record_t::kVertex,
                  .path = key.bytes(),
                  .published = found.vertex->published(),
                  .subscribers = found.subscribers};
  const graph::value_ref_t value = found.vertex->slot.load();
  if (value) {
    const bytes_t payload = value->payload();
    record.value_type = static_cast<std::uint8_t>(value->header().type);
    record.value_len = payload.size();
    if ((scope.kinds & record_t::kValues) != 0) {
      record.value = payload.first(std::min(payload.size(), kPreviewBytes));
    }
  }
  record.write(out);
  if (levels == 0) return;

  wire::writer_t list(graph.source());
  graph.write_children(*found.vertex, list);
  if (!list.ok()) out.fail();
  const std::size_t size = key.bytes().size();
  wire::reader_t children(out.ok() ? wire::reader_t(list.bytes()).next() : wire::tlv_t());
  for (wire::tlv_t child = children.next(); child && out.ok(); child = children.next()) {
    const bytes_t name = wire::reader_t(child).next().body();
    std::byte* segment = key.extend(1 + name.size());
    if (!segment) {
      out.fail();
      return;
    }
    *segment = static_cast<std::byte>(name.size());
    copy_bytes(segment + 1, name);
    write_vertices(scope, key, levels - 1, out);
    key.truncate(size);
  }
}

void add_counts(peer_t& peer, record_t& record) noexcept {
  const totals_t& totals = peer.totals;
  record.delivered += totals.delivered.get();
  record.received += totals.received.get();
  record.lost += totals.lost.get();
  record.bytes_sent += totals.bytes_sent.get();
  record.bytes_received += totals.bytes_received.get();
  record.redials += totals.redials.get();
  record.refused += totals.refused.get();
  const mem::guard_scope_t lock(peer.guard);
  if constexpr (config_t::kRoutes) peer.outbox->add_counts(record);
  for (const feed_t& feed : peer.feeds) feed.add_counts(record);
  if (!peer.link) return;
  record.bytes_sent += peer.link->accepted();
  record.backlog_bytes += peer.link->queued();
}

bytes_t transport_of(const peer_t& peer) noexcept {
  if (peer.transport) return as_bytes(peer.transport);
  if (peer.is_member()) return as_bytes("unix");
  const bytes_t url = (peer.bus ? *peer.bus : peer).address();
  return {url.begin(), std::ranges::find(url, std::byte{':'})};
}

void write_link(peer_t& peer, wire::writer_t& out) noexcept {
  const bool is_bus = peer.kind == peer_t::kind_t::bus;
  record_t record{.kind = record_t::kLink,
                  .path = peer.mount->key(),
                  .address = peer.address(),
                  .fault = peer.fault->bytes(),
                  .state = static_cast<std::uint8_t>(peer.link_state())};
  add_counts(peer, record);
  if (is_bus) {
    for (peer_t& client : peer.router.peers()) {
      if (client.bus.get() == &peer) add_counts(client, record);
    }
  } else {
    record.subject = peer.subject();
    record.rights = as_bytes(name_of(peer.rights));
  }
  const mem::guard_scope_t lock(peer.guard);
  record.transport = transport_of(peer);
  if (peer.link && peer.link->is_congested()) record.status = status_t::backpressure;
  record.write(out);
}

void write_feeds(const scope_t& scope, peer_t& peer, wire::writer_t& out) noexcept {
  const mem::guard_scope_t lock(peer.guard);
  for (const feed_t& feed : peer.feeds) {
    if (!feed.is_subscriber() || !overlaps(scope, feed.key())) continue;
    record_t record{.kind = record_t::kFeed,
                    .path = feed.key(),
                    .peer = peer.mount->key(),
                    .bytes_sent = feed.bytes_sent()};
    feed.add_counts(record);
    if (record.backlog != 0) record.status = status_t::backpressure;
    record.write(out);
  }
}

void write_subscription(const scope_t& scope, subscription_t& subscription,
                        wire::writer_t& out) noexcept {
  if (!subscription.is_subscriber() || subscription.is(graph::edge_t::kClosed)) return;
  const graph::backlog_t::figures_t queue = subscription.queue_figures();
  const std::size_t usual_bytes = queue.bytes / std::max<std::size_t>(queue.values, 1);
  record_t record{
      .kind = record_t::kSubscription,
      .status = subscription.has_room(usual_bytes) ? status_t::ok : status_t::backpressure,
      .lost = queue.missed,
      .backlog = queue.values,
      .backlog_bytes = queue.bytes};
  wire::key_t key;
  if (subscription.vertex) {
    subscription.vertex->append_key(key);
    record.path = key.bytes();
  } else if (const leg_t* leg = subscription.legs.front(); leg && may_see(scope, leg->peer())) {
    record.path = leg->path().key();
    if (failed(leg->status())) record.status = leg->status();
  } else {
    return;
  }
  for (const leg_t& leg : subscription.legs) {
    record.received += leg.values_received.get();
    record.lost += leg.values_lost.get();
  }
  if (overlaps(scope, record.path)) record.write(out);
}

}  // namespace

void write_own_records(const scope_t& scope, wire::writer_t& out) noexcept {
  const graph::section_t section;
  const auto wants = [&](record_t::kind_t kind) { return (scope.kinds & kind) != 0; };
  record_t{.path = scope.key,
           .subject = subject_of(scope),
           .rights = scope.asker ? as_bytes(name_of(scope.asker->rights)) : bytes_t()}
      .write(out);
  if (wants(record_t::kVertex)) {
    wire::writer_t key(scope.router.source());
    key.raw(scope.key);
    if (!key.ok()) out.fail();
    write_vertices(scope, key, wants(record_t::kShallow) ? 1 : wire::kMaxSegments, out);
  }

  const mem::guard_scope_t lock(scope.router.guard);
  for (peer_t& peer : scope.router.peers()) {
    if (!may_see(scope, peer)) continue;
    if (wants(record_t::kLink) && starts_with(peer.mount->key(), scope.key)) write_link(peer, out);
    if (wants(record_t::kFeed)) write_feeds(scope, peer, out);
  }
  if (!wants(record_t::kSubscription)) return;
  for (subscription_t& subscription : scope.router.subscriptions()) {
    write_subscription(scope, subscription, out);
  }
}

}  // namespace tr::net
