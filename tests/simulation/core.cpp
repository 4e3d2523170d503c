#include <tracer/graph/dispatch.hpp>
#include <tracer/graph/latch.hpp>
#include <tracer/net/feed.hpp>
#include <tracer/net/flush.hpp>
#include <tracer/net/node_base.hpp>

#include "allocator.hpp"
#include "core_link.hpp"

using namespace tr;
using graph::backlog_t;
using graph::delivery_t;
using graph::value_ref_t;
using net::peer_t;

struct core final : net::node_base_t {
  core(mem::block_source_t& source, const net::limits_t& limits, core_calls_t& calls) noexcept
      : node_base_t(source, {.on_room = bind_hook<&core::on_room>(this)}, limits,
                    bind_hook<&core::schedule, net::instant_t>(this)),
        calls(calls) {}

  void on_room() noexcept {
    ++calls.wake_ups;
    router_.on_room();
  }
  void schedule(net::instant_t when) noexcept {
    calls.service_at = std::min(calls.service_at, when);
  }
  void reclaim() noexcept override { mem::destroy(source(), this); }

  core_calls_t& calls;
  std::optional<net::flush_t> flush;
};

struct core_sub final : net::subscription_t {
  core_sub(net::router_t& router, const core_sub_options_t& options) noexcept
      : subscription_t(on_sample, this),
        router(router),
        options(options),
        queue(router.backlogs(), options.backlog != 0 ? options.backlog : router.limits().backlog,
              (options.flags & TRACER_SUB_LATEST) != 0 ? backlog_t::mode_t::latest
                                                       : backlog_t::mode_t::every) {
    wants_current = (options.flags & TRACER_SUB_CURRENT) != 0;
    wants_latest = (options.flags & TRACER_SUB_LATEST) != 0;
  }

  static void on_sample(void* ctx, const graph::sample_t* sample) noexcept {
    auto& self = *static_cast<core_sub*>(ctx);
    if (!self.options.pulls) return self.hand_over(*sample);
    self.queue.offer(delivery_t::of(sample));
    if (self.queue.has_unreported()) self.on_state(status_t::lagged);
  }
  void hand_over(const graph::sample_t& sample) const noexcept {
    const graph::origin_t* path = sample.path();
    const auto copy = std::bit_cast<tracer_sample_t>(sample);
    options.on_sample(options.ctx, path ? path->text() : nullptr, &copy);
  }
  void on_state(status_t state) noexcept override {
    if (options.on_state) options.on_state(options.ctx, static_cast<tracer_status_t>(state));
  }
  bool has_room(std::size_t bytes) noexcept override { return queue.ask_room(bytes); }
  [[nodiscard]] std::size_t backlog_limit() const noexcept override { return options.backlog; }
  void destroy() noexcept override { mem::destroy(router.source(), this); }

  net::router_t& router;
  core_sub_options_t options;
  backlog_t queue;
};

namespace {

struct open_request_t {
  void finish() noexcept {
    const net::outcome_t& outcome = *request.outcome();
    const bytes_t value = outcome.result ? outcome.result->payload() : bytes_t();
    given.on_reply(given.ctx, static_cast<tracer_status_t>(outcome.status),
                   {value.data(), value.size()});
    delete this;
  }

  core_request_t given;
  wire::key_t key;
  net::request_t request;
};

wire::key_t key_of(const char* path) {
  wire::key_t key;
  (void)key.parse(path);
  return key;
}

bytes_t bytes_of(tracer_span_t span) {
  return {static_cast<const std::byte*>(span.data), span.len};
}

value_ref_t copy_of(core_t& core, tracer_span_t value) {
  return value_ref_t::adopt(graph::value_t::copy(
      core.source(), wire::header_t::of(wire::type_t::value, value.len), bytes_of(value)));
}

peer_t& peer_of(core_peer_t* peer) { return *reinterpret_cast<peer_t*>(peer); }

status_t publish(core_t& core, bytes_t key, value_ref_t value, bool waits) {
  const graph::section_t section;
  const std::uint8_t traits = waits ? delivery_t::kMustQueue : 0;
  if (const net::peer_ref_t peer = core.router().find_mount(key)) {
    const graph::origin_ref_t path = graph::origin_t::make(core.source(), key);
    if (!path) return status_t::backpressure;
    if (waits && !peer->outbox->has_room(value->footprint(), path.get()))
      return status_t::would_block;
    delivery_t write(*value, *path, traits);
    return peer->outbox->write(write);
  }
  graph::vertex_t* vertex = core.graph().open(key);
  if (!vertex) return status_t::backpressure;
  if (waits && graph::find_full_edge(*vertex, value->footprint())) return status_t::would_block;
  delivery_t delivery(*value.leak(), *vertex, traits);
  const status_t status = graph::publish(*vertex, delivery);
  return delivery.lagged ? status_t::lagged : status;
}

}  // namespace

const char* name_of(tracer_status_t status) { return status_name(static_cast<status_t>(status)); }

core_t* core_open(const core_options_t* options, core_calls_t* calls) {
  net::limits_t limits{.salt = options->salt};
  if (options->backlog != 0) limits.backlog = options->backlog;
  if (options->node_backlog != 0) limits.node_backlog = options->node_backlog;
  const auto source = capi::allocator_t::open(options->allocator);
  return mem::create<core_t>(*source, *source, limits, *calls);
}

void core_close(core_t* core) {
  core->flush.reset();
  core->router().stop();
  core->release();
}

void core_service(core_t* core, int64_t now) { core->router().service(now); }

const char* core_leftover(core_t* core) {
  for (const peer_t& peer : core->router().peers()) {
    if (!peer.feeds.empty()) return "a peer's subscription";
    if (!peer.legs.empty()) return "a subscription to a peer";
    if (peer.replies.is_stalled()) return "a writer's probe";
  }
  return core->router().backlogs().reserved.load() != 0 ? "room in a backlog" : nullptr;
}

tracer_status_t core_publish(core_t* core, const char* path, tracer_span_t value, bool waits) {
  value_ref_t copy = copy_of(*core, value);
  if (!copy) return TRACER_BACKPRESSURE;
  return static_cast<tracer_status_t>(publish(*core, key_of(path).bytes(), std::move(copy), waits));
}

tracer_status_t core_retire(core_t* core, const char* path) {
  return static_cast<tracer_status_t>(core->graph().retire(key_of(path).bytes()));
}

core_flush_t core_flush(core_t* core) {
  if (!core->flush) core->flush.emplace(core->router());
  const net::flush_t::verdict_t verdict = core->flush->poll();
  if (!verdict.final) return {TRACER_WOULD_BLOCK, 0, verdict.needs_polling};
  core->flush.reset();
  return {static_cast<tracer_status_t>(verdict.failure.status), verdict.failure.count, false};
}

core_sub_t* core_subscribe(core_t* core, const char* path, const core_sub_options_t* options) {
  auto sub = mem::ref_t<core_sub_t>::adopt(
      mem::create<core_sub_t>(core->source(), core->router(), *options));
  if (!sub || failed(core->router().subscribe(*sub, key_of(path).bytes()))) return nullptr;
  if (sub->latch) sub->latch->run();
  return sub.leak();
}

void core_unsubscribe(core_sub_t* sub) {
  sub->router.unsubscribe(*sub);
  sub->queue.clear();
  sub->release();
}

size_t core_queued(const core_sub_t* sub) { return sub->queue.size(); }

void core_take(core_sub_t* sub) {
  const graph::entry_t entry = sub->queue.pop();
  sub->queue.settle();
  delivery_t sample(*entry.value, *entry.origin);
  sample.lost = entry.lost;
  sample.flags = entry.flags;
  sub->hand_over(sample);
  entry.release();
}

tracer_status_t core_ask(core_t* core, const char* path, const core_request_t* request) {
  using kind_t = net::request_t::kind_t;
  constexpr kind_t kKinds[] = {kind_t::own_value, kind_t::write, kind_t::await};
  value_ref_t payload;
  if (request->operation == WRITE) {
    payload = copy_of(*core, request->value);
    if (!payload) return TRACER_BACKPRESSURE;
  }
  auto* open = new open_request_t{*request, key_of(path), {}};
  const net::peer_ref_t peer = core->router().find_mount(open->key.bytes());
  const status_t status = open->request.start(
      *peer,
      {kKinds[request->operation], open->key.bytes().subspan(peer->mount->key().size()),
       std::move(payload), std::min(request->deadline - request->now, net::kNever / 2)},
      request->deadline, bind_hook<&open_request_t::finish>(open));
  if (failed(status)) delete open;
  return static_cast<tracer_status_t>(status);
}

core_peer_t* core_mount(core_t* core, const char* path, const core_mount_t* mount) {
  using kind_t = peer_t::kind_t;
  constexpr kind_t kKinds[] = {kind_t::bus, kind_t::dialled, kind_t::accepted};
  net::peer_traits_t traits(mount->may_write ? net::rights_t::write : net::rights_t::none);
  traits.lossy = mount->lossy;
  traits.max_frame = mount->max_frame;
  auto peer = core->router().mount(key_of(path).bytes(), kKinds[mount->kind], traits);
  return peer ? reinterpret_cast<core_peer_t*>(peer->leak()) : nullptr;
}

void core_unmount(core_peer_t* peer) {
  peer_of(peer).router.unmount(peer_of(peer));
  peer_of(peer).release();
}

core_link_t* core_link_up(core_peer_t* peer, const core_link_options_t* options) {
  auto* link = new core_link_t(peer_of(peer), *options);
  link->peer->router.link_up(*link->peer, *link);
  return link;
}

void core_link_down(core_link_t* link) {
  link->peer->router.link_down(*link->peer);
  delete link;
}

const char* core_link_fault(const core_link_t* link) { return link->fault; }

size_t core_link_pending(const core_link_t* link) { return link->pending(); }

void core_link_drain(core_link_t* link, void* out, size_t size) {
  link->drain(static_cast<std::byte*>(out), size);
}

void core_link_confirm(core_link_t* link, size_t arrived) { link->confirmed += arrived; }

void core_link_feed(core_link_t* link, tracer_span_t bytes, int64_t now) {
  link->feed(bytes_of(bytes), now);
}
