#include <tracer/graph/dispatch.hpp>
#include <tracer/graph/latch.hpp>

#include "pull_sub.hpp"
#include "vertex.hpp"

using namespace tr;
using namespace tr::capi;
using graph::reclaimer_t;

static_assert(sizeof(tracer_sample_t) == sizeof(graph::sample_t) &&
              offsetof(tracer_sample_t, len) == offsetof(graph::sample_t, size) &&
              offsetof(tracer_sample_t, lost) == offsetof(graph::sample_t, lost) &&
              offsetof(tracer_sample_t, flags) == offsetof(graph::sample_t, flags) &&
              offsetof(tracer_sample_t, value) == offsetof(graph::sample_t, value) &&
              offsetof(tracer_sample_t, origin) == offsetof(graph::sample_t, origin) &&
              TRACER_SAMPLE_RESUMED == graph::sample_t::kResumed);

void tracer_sub::on_ended() noexcept {
  if (ended.exchange(true)) return;
  if (runs_user_code) node->callback_count.fetch_sub(1);
  if (release_fn) release_fn(user_ctx());
}

void tracer_sub::reclaim() noexcept {
  on_ended();
  release();
}

namespace {

class callback_sub_t final : public tracer_sub {
 public:
  using tracer_sub::tracer_sub;

 private:
  void destroy() noexcept override { destroy_as(this); }
};

/// Stores each value in a vertex of the same node.
class local_target_t final : public tracer_sub {
 public:
  explicit local_target_t(tracer_vertex& target) noexcept
      : tracer_sub(*target.node, graph::target_run_t::store_one, target.local, kTarget),
        target_(mem::ref_t<tracer_vertex>::retain(&target)) {
    // One that keeps only the last value ends, this way, on a remote vertex's last.
    wants_latest = graph::policy_of(*target.local).retention == graph::retention_t::last &&
                   !graph::is_handler(*target.local);
  }

 private:
  void destroy() noexcept override { destroy_as(this); }

  mem::ref_t<tracer_vertex> target_;
};

/// A callback that ends on the value that the vertex ends on, even when publishers race.
class latest_sub_t final : public tracer_sub {
 public:
  latest_sub_t(node_t& node, sample_fn fn, void* ctx) noexcept
      : tracer_sub(node, on_sample, this), user_fn_(fn), user_ctx_(ctx) {}
  [[nodiscard]] void* user_ctx() const noexcept override { return user_ctx_; }

 private:
  struct call_t : mem::list_node_t<> {
    const graph::vertex_t* vertex = nullptr;
  };

  static void on_sample(void* ctx, const graph::sample_t* sample) noexcept {
    auto& self = *static_cast<latest_sub_t*>(ctx);
    const graph::delivery_t& delivery = graph::delivery_t::of(sample);
    if (!delivery.vertex) {
      self.user_fn_(self.user_ctx_, sample);
      return;
    }
    if (delivery.is_stale()) return;
    for (bool again = self.call(delivery); again && !self.is(kClosed);) {
      const graph::value_ref_t newer = delivery.vertex->slot.load();
      again = newer && self.call(graph::delivery_t(*newer, *delivery.vertex));
    }
  }

  // True if this was the last call for its vertex to end, and had an older value than another.
  bool call(const graph::delivery_t& delivery) noexcept {
    call_t call;
    call.vertex = delivery.vertex;
    {
      const mem::guard_scope_t lock(guard_);
      calls_.push_back(call);
    }
    user_fn_(user_ctx_, &delivery);
    const mem::guard_scope_t lock(guard_);
    calls_.remove(call);
    for (const call_t& other : calls_) {
      if (other.vertex == call.vertex) return false;
    }
    return delivery.is_stale();
  }

  void destroy() noexcept override { destroy_as(this); }

  sample_fn user_fn_;
  void* user_ctx_;
  mem::guard_t guard_;
  mem::list_t<call_t> calls_;
};

/// Sends each value to a vertex under a mount.
class remote_target_t final : public tracer_sub {
 public:
  remote_target_t(node_t& node, tracer_vertex::remote_t target) noexcept
      : tracer_sub(node, on_sample, this), target_(std::move(target)) {}

  [[nodiscard]] bool has_room(std::size_t bytes) noexcept override {
    return target_.peer->outbox->has_room(bytes, target_.path.get());
  }

 private:
  static void on_sample(void* ctx, const graph::sample_t* sample) noexcept {
    auto& self = *static_cast<remote_target_t*>(ctx);
    graph::delivery_t& heard = graph::delivery_t::of(sample);
    self.send(*heard.value, heard, heard.lost);
    auto sent = graph::value_ref_t::retain(heard.value);
    while (graph::value_ref_t newer = heard.value_after(*sent)) {
      self.send(*newer, heard, 0);
      sent = std::move(newer);
    }
  }

  void send(const graph::value_t& value, graph::delivery_t& heard,
            std::uint64_t lost) const noexcept {
    graph::delivery_t write(value, *target_.path, heard.traits);
    write.lost = lost;
    net::peer_t& peer = *target_.peer;
    const status_t status = peer.outbox->write(write);
    heard.lagged |= status != status_t::ok;
    if (!failed(status)) return;
    const mem::guard_scope_t lock(peer.router.guard);
    peer.router.note_failure({status, target_.path, 1});
  }
  void destroy() noexcept override { destroy_as(this); }

  tracer_vertex::remote_t target_;
};

tracer_sub* create_sub(node_t& node, const tracer_sub_options_t& options, tracer_sample_fn fn,
                       void* ctx) noexcept {
  const auto call = reinterpret_cast<graph::edge_t::sample_fn>(fn);
  if (!fn) return mem::create<pull_sub_t>(node.source(), node, options, ctx);
  if ((options.flags & TRACER_SUB_LATEST) != 0) {
    return mem::create<latest_sub_t>(node.source(), node, call, ctx);
  }
  return mem::create<callback_sub_t>(node.source(), node, call, ctx);
}

/// Takes over a new subscription, or null, and puts it in force.
status_t start(node_t& node, tracer_sub* created, const char* path, bytes_t key,
               tracer_sub_t** out) noexcept {
  // This call's own reference, since a callback may unsubscribe before it returns.
  const auto sub = mem::ref_t<tracer_sub>::retain(created);
  if (!sub) return out_of_memory();
  const std::int64_t deadline = deadline_after(kPatience);
  *out = created;
  if (sub->runs_user_code) node.callback_count.fetch_add(1);
  if (const status_t status = node.router().subscribe(*sub, key); failed(status)) {
    *out = nullptr;
    sub->release_fn = nullptr;
    sub->reclaim();
    if (status == status_t::closed) return node.refuse();
    if (status == status_t::denied) return in_a_group(path);
    if (status == status_t::invalid_path) return no_such_peer(path);
    return fail(status, "out of memory, or %.200s has 65536 subscriptions already", path);
  }
  if (sub->latch) sub->latch->run();
  if (!node.would_wait_for_itself()) {
    (void)node.wait(node_t::kGeneral, deadline, [&] { return !node.router().is_expecting(*sub); });
  }
  // Under a mount it is the peer's answer that makes it live.
  if (sub->vertex && sub->state_fn) graph::as_callback(*sub, [&] { sub->on_state(status_t::ok); });
  return status_t::ok;
}

}  // namespace

tracer_status_t tracer_subscribe(tracer_node_t* handle, const char* path,
                                 const tracer_sub_options_t* given, tracer_sample_fn fn, void* ctx,
                                 tracer_sub_t** out) {
  if (out) *out = nullptr;
  if (!handle || !path || !out) return null_argument(__func__);
  const auto options = read_options(given, offsetof(tracer_sub_options_t, backlog));
  if (!options) return to_c(options.error());
  if ((options->flags & ~(TRACER_SUB_CURRENT | TRACER_SUB_LATEST | TRACER_SUB_PARTS)) != 0) {
    return to_c(fail(status_t::invalid_argument, "bad subscription options: an unknown flag"));
  }
  return with_path(handle, path, [&](node_t& node, bytes_t key) {
    tracer_sub* sub = create_sub(node, *options, fn, ctx);
    if (sub) {
      sub->wants_current = (options->flags & TRACER_SUB_CURRENT) != 0;
      sub->wants_latest = (options->flags & TRACER_SUB_LATEST) != 0;
      if ((options->flags & TRACER_SUB_PARTS) != 0) sub->state |= graph::edge_t::kTakesParts;
      sub->release_fn = options->release;
      sub->state_fn = options->on_state;
      sub->backlog_bytes = options->backlog;
      sub->runs_user_code = fn || options->on_state;
    }
    return start(node, sub, path, key, out);
  });
}

tracer_status_t tracer_subscribe_into(tracer_node_t* handle, const char* path,
                                      tracer_vertex_t* target, tracer_sub_t** out) {
  if (out) *out = nullptr;
  if (!handle || !path || !target || !out) return null_argument(__func__);
  return with_path(handle, path, [&](node_t& node, bytes_t key) {
    if (target->node.get() != &node) {
      return fail(status_t::invalid_argument, "the target belongs to another node");
    }
    if (target->is_remote()) {
      return start(node, mem::create<remote_target_t>(node.source(), node, target->remote()), path,
                   key, out);
    }
    return start(node, mem::create<local_target_t>(node.source(), *target), path, key, out);
  });
}

const char* tracer_sample_path(const tracer_sample_t* sample) {
  if (!sample || !sample->origin) return "";
  const graph::origin_t* path = std::bit_cast<graph::sample_t>(*sample).path();
  if (!path) out_of_memory();
  return path ? path->text() : "";
}

void tracer_unsubscribe(tracer_sub_t* handle) {
  if (!handle || handle->node->state() == node_t::state_t::inherited) return;
  const auto sub = mem::ref_t<tracer_sub>::adopt(handle);
  sub->node->router().unsubscribe(*sub);
  if (pull_sub_t* pull = sub->as_pull()) pull->discard();
  if (sub->ended.load()) return;

  // Some thread is in a section. If it is not calling this subscription, there is no need to wait.
  const bool waits = !sub->release_fn && sub->runs_user_code && !reclaimer_t::in_callback();
  reclaimer_t::synchronize();
  while (reclaimer_t::is_running(static_cast<graph::edge_t*>(handle))) {
    if (!waits) return;
    config_t::pause();
  }
  sub->on_ended();
}
