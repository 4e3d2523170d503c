#include "allocator.hpp"
#include "os/random.hpp"
#include "support.hpp"

using namespace tr;
using namespace tr::capi;

namespace {

template <class T>
void override_default(T& setting, T given) noexcept {
  if (given != 0) setting = given;
}

status_t check(const tracer_node_options_t& options) noexcept {
  constexpr std::uint32_t kSpinFlags = TRACER_NODE_NEVER_SPIN | TRACER_NODE_ALWAYS_SPIN;
  const auto refuse = [](const char* cause) {
    return os::fail(status_t::invalid_argument, "bad node options: %s", cause);
  };
  if ((options.flags & ~(kSpinFlags | TRACER_NODE_DRIVEN | TRACER_NODE_GATEWAY)) != 0)
    return refuse("an unknown flag");
  if ((options.flags & kSpinFlags) == kSpinFlags) return refuse("both never and always spin");
  if (options.allocator && (!options.allocator->alloc || !options.allocator->free)) {
    return refuse("an allocator needs alloc and free");
  }
  if (std::max(options.max_frame, options.max_value) > graph::value_t::kMaxBytes) {
    return refuse("max_frame and max_value are at most 1 GiB");
  }
  if (std::min(options.handshake_timeout_ns, options.request_timeout_ns) < 0 ||
      std::max(options.handshake_timeout_ns, options.request_timeout_ns) > os::kNever / 2) {
    return refuse("a timeout is negative or endless");
  }
  if (!options.name || options.name[0] == 0) return status_t::ok;
  const wire::path_fault_t fault = wire::check_segment(as_bytes(options.name));
  if (fault == wire::path_fault_t::none) return status_t::ok;
  return os::fail(status_t::invalid_argument, "bad node name \"%.100s\": %s", options.name,
                  wire::describe(fault));
}

host::node_config_t to_config(const tracer_node_options_t& options) noexcept {
  using spin_t = os::spin_policy_t::mode_t;
  host::node_config_t config;
  if (options.name) std::ranges::copy(std::string_view(options.name), config.name.begin());
  config.driven = (options.flags & TRACER_NODE_DRIVEN) != 0;
  if ((options.flags & TRACER_NODE_NEVER_SPIN) != 0) config.spin = spin_t::never;
  if ((options.flags & TRACER_NODE_ALWAYS_SPIN) != 0) config.spin = spin_t::always;
  config.limits.gateway = (options.flags & TRACER_NODE_GATEWAY) != 0;
  config.limits.salt = static_cast<std::uint32_t>(os::random_bits());
  config.log = {options.log, options.log_ctx};
  override_default(config.limits.max_frame, options.max_frame);
  override_default(config.limits.max_value, options.max_value);
  override_default(config.limits.backlog, options.backlog);
  override_default(config.limits.node_backlog, options.node_backlog);
  override_default(config.limits.max_per_peer, options.max_per_peer);
  override_default(config.max_peers, options.max_peers);
  override_default(config.handshake_timeout, options.handshake_timeout_ns);
  override_default(config.request_timeout, options.request_timeout_ns);
  return config;
}

}  // namespace

tracer_status_t tracer_node_open(const tracer_node_options_t* given, tracer_node_t** out) {
  if (!out) return null_argument(__func__);
  *out = nullptr;
  const auto options = read_options(given, offsetof(tracer_node_options_t, allocator));
  if (!options) return to_c(options.error());
  if (const status_t status = check(*options); failed(status)) return to_c(status);

  mem::block_source_t* source = &os::block_cache;
  mem::ref_t<allocator_t> allocator;
  if (options->allocator) {
    allocator = allocator_t::open(*options->allocator);
    source = allocator.get();
  }
  node_t* node = source ? node_t::open(*source, to_config(*options)) : nullptr;
  if (!node) {
    if (allocator) allocator->forget_release_hook();
    return to_c(os::out_of_memory());
  }
  *out = reinterpret_cast<tracer_node_t*>(node);
  return TRACER_OK;
}

void tracer_node_shutdown(tracer_node_t* node) {
  if (node) from_c(node).shut_down();
}

tracer_status_t tracer_node_close(tracer_node_t* node) {
  return node ? to_c(from_c(node).close()) : TRACER_OK;
}

int tracer_node_fd(tracer_node_t* handle) {
  if (!handle) return null_argument(__func__);
  return with_node(handle, [](node_t& node) {
    const result_t<int> fd = node.poll_fd();
    return fd ? static_cast<status_t>(*fd) : fd.error();
  });
}

tracer_status_t tracer_node_poll(tracer_node_t* handle, int64_t timeout_ns) {
  if (!handle) return null_argument(__func__);
  return with_node(handle, [&](node_t& node) { return node.poll(os::deadline_after(timeout_ns)); });
}
