#include <tracer/mem/first_fit.hpp>
#include <tracer/net/flush.hpp>

#include "support.hpp"

// A node in firmware, its pool and its clock.
namespace tr::capi {
namespace {

/// The first-fit source, with interrupts kept out.
class pool_t final : public mem::block_source_t {
 public:
  void* try_alloc(std::size_t size) noexcept override {
    const mem::guard_scope_t lock(guard);
    return blocks.try_alloc(size);
  }
  void release(void* block, std::size_t size) noexcept override {
    const mem::guard_scope_t lock(guard);
    blocks.release(block, size);
  }

  [[no_unique_address]] mem::guard_t guard;
  mem::first_fit_source_t blocks;
  std::size_t bytes = 0;
};

constinit pool_t pool;

}  // namespace

mem::block_source_t& usual_source() noexcept { return pool; }

net::instant_t now() noexcept {
  static constinit std::uint64_t total_ms = 0;
  const std::uint64_t ms = [] {
    mem::guard_t guard;
    const mem::guard_scope_t lock(guard);
    return total_ms += static_cast<std::uint32_t>(tracer_clock_ms() - total_ms);
  }();
  // Never 0, which as a deadline means not to wait.
  return static_cast<net::instant_t>(ms * net::kMillisecond) + 1;
}

node_t* open_node(mem::block_source_t& source, const tracer_node_options_t& options,
                  net::limits_t limits) noexcept {
  if constexpr (config_t::kRoutes) limits.salt = tracer_random();
  // A node and its link take 2.5 KiB, and a peer's subscription with a full backlog one more.
  constexpr std::size_t kNodeBytes = 2560;
  constexpr std::size_t kFeedBytes = 1024;
  if (&source == &pool && options.max_per_peer == 0) {
    limits.max_per_peer = (std::max(pool.bytes, kNodeBytes + kFeedBytes) - kNodeBytes) / kFeedBytes;
  }
  node_t::settings_t config;
  override_default(config.request_timeout, options.request_timeout_ns);
  return mem::create<node_t>(source, source, limits, config);
}

node_t::node_t(mem::block_source_t& source, const net::limits_t& limits, settings_t config) noexcept
    : node_base_t(source, {.on_room = bind_hook<&net::router_t::on_room>(&router_)}, limits,
                  bind_hook<&node_t::schedule, net::instant_t>(this)),
      config_(config) {}

void node_t::reclaim() noexcept { mem::destroy(source(), this); }

void node_t::schedule(net::instant_t when) noexcept {
  const mem::guard_scope_t lock(guard_);
  due_ = std::min(due_, when);
}

[[gnu::noinline]] status_t node_t::poll(net::instant_t /*deadline*/) noexcept {
  if (graph::reclaimer_t::in_callback()) return refuse_to_wait();
  const net::instant_t time = now();
  {
    const mem::guard_scope_t lock(guard_);
    if (due_ > time) return fail(status_t::timeout, "");
    due_ = net::kNever;
  }
  router_.service(time);
  return status_t::ok;
}

status_t node_t::flush(net::instant_t deadline) noexcept {
  const net::flush_t::verdict_t verdict = net::flush_t(router_).poll();
  if (!verdict.final) return deadline == 0 ? fail(status_t::timeout, "") : refuse_to_wait();
  return failed(verdict.failure.status) ? fail(verdict.failure.status, "") : status_t::ok;
}

void node_t::shut_down() noexcept {
  if (is_open()) state_.store(state_t::shut_down);
  router_.stop();
}

status_t node_t::close() noexcept {
  shut_down();
  state_.store(state_t::closed);
  const status_t status = flush(0);
  closing_.defer(*this);
  return status;
}

void node_t::finish_close() noexcept {
  end_subscriptions();
  release();
}

}  // namespace tr::capi

using namespace tr;
using namespace tr::capi;

tracer_status_t tracer_flush(tracer_node_t* handle, int64_t timeout_ns) {
  if (!handle) return null_argument(__func__);
  return with_node(handle, [&](node_t& node) { return node.flush(deadline_after(timeout_ns)); });
}

void tracer_pool_add(void* storage, size_t size) {
  const mem::guard_scope_t lock(pool.guard);
  if (!storage) return;
  pool.blocks.add({static_cast<std::byte*>(storage), size});
  pool.bytes += size;
}

tracer_pool_stats_t tracer_pool_stats(void) {
  const mem::guard_scope_t lock(pool.guard);
  const mem::source_stats_t stats = pool.blocks.stats();
  return {stats.bytes_in_use, stats.peak_bytes, stats.refused};
}
