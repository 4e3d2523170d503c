#include "os/random.hpp"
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
  return node_t::open(source, config);
}

}  // namespace tr::capi
