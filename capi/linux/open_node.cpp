#include "os/random.hpp"
#include "sub_pools.hpp"
#include "support.hpp"

namespace tr::capi {

node_t* open_node(mem::block_source_t& source, const tracer_node_options_t& options,
                  const net::limits_t& limits) noexcept {
  using spin_t = os::spin_policy_t::mode_t;
  host::node_config_t config;
  if (options.name) std::ranges::copy(std::string_view(options.name), config.name.begin());
  config.driven = (options.flags & TRACER_NODE_DRIVEN) != 0;
  if ((options.flags & TRACER_NODE_NEVER_SPIN) != 0) config.spin = spin_t::never;
  if ((options.flags & TRACER_NODE_ALWAYS_SPIN) != 0) config.spin = spin_t::always;
  config.limits = limits;
  config.limits.salt = static_cast<std::uint32_t>(os::random_bits());
  config.log = {options.log, options.log_ctx};
  override_default(config.max_peers, options.max_peers);
  override_default(config.handshake_timeout, options.handshake_timeout_ns);
  override_default(config.request_timeout, options.request_timeout_ns);
  if (options.value_memory == 0) return node_t::open(source, config);
  const auto pools = mem::ref_t<sub_pools_t>::adopt(
      mem::create<sub_pools_t>(source, source, options.value_memory));
  return pools ? node_t::open(pools->structure(), config) : nullptr;
}

}  // namespace tr::capi

tracer_status_t tracer_node_memory(tracer_node_t* handle, uint32_t pool, tracer_memory_t* out) {
  using namespace tr;
  using namespace tr::capi;
  if (!handle || !out) return null_argument(__func__);
  return with_node(handle, [&](node_t& node) {
    mem::block_source_t& values = node.source().share_for(mem::purpose_t::values);
    if (&values == &node.source()) {
      return fail(status_t::invalid_argument,
                  "only a node opened with value_memory counts its memory");
    }
    if (pool > TRACER_POOL_VALUES) return fail(status_t::invalid_argument, "there is no such pool");
    const mem::source_stats_t stats =
        static_cast<sub_pools_t::share_t&>(pool == TRACER_POOL_VALUES ? values : node.source())
            .stats();
    *out = {stats.blocks_in_use, stats.bytes_in_use, stats.peak_bytes, stats.granted,
            stats.refused};
    return status_t::ok;
  });
}
