#include "allocator.hpp"
#include "support.hpp"

using namespace tr;
using namespace tr::capi;

namespace {

status_t check(const tracer_node_options_t& options) noexcept {
  constexpr std::uint32_t kSpinFlags = TRACER_NODE_NEVER_SPIN | TRACER_NODE_ALWAYS_SPIN;
  const auto refuse = [](const char* cause) {
    return fail(status_t::invalid_argument, "bad node options: %s", cause);
  };
  if ((options.flags & ~(kSpinFlags | TRACER_NODE_DRIVEN | TRACER_NODE_GATEWAY)) != 0)
    return refuse("an unknown flag");
  if ((options.flags & kSpinFlags) == kSpinFlags) return refuse("both never and always spin");
  if (config_t::kIsSmall && options.value_memory != 0) return refuse("firmware has one pool");
  if (options.allocator && (!options.allocator->alloc || !options.allocator->free)) {
    return refuse("an allocator needs alloc and free");
  }
  if (std::max(options.max_frame, options.max_value) > graph::value_t::kMaxBytes) {
    return refuse("max_frame and max_value are at most 1 GiB");
  }
  if (std::min(options.handshake_timeout_ns, options.request_timeout_ns) < 0 ||
      std::max(options.handshake_timeout_ns, options.request_timeout_ns) > net::kNever / 2) {
    return refuse("a timeout is negative or endless");
  }
  if (!options.name || options.name[0] == 0) return status_t::ok;
  const wire::path_fault_t fault = wire::check_segment(as_bytes(options.name));
  if (fault == wire::path_fault_t::none) return status_t::ok;
  return fail(status_t::invalid_argument, "bad node name \"%.100s\": %s", options.name,
              wire::describe(fault));
}

net::limits_t limits_of(const tracer_node_options_t& options) noexcept {
  net::limits_t limits = kUsualLimits;
  limits.gateway = (options.flags & TRACER_NODE_GATEWAY) != 0;
  override_default(limits.max_frame, options.max_frame);
  override_default(limits.max_value, options.max_value);
  override_default(limits.backlog, options.backlog);
  override_default(limits.node_backlog, options.node_backlog);
  override_default(limits.max_per_peer, options.max_per_peer);
  override_default(limits.max_vertices, options.max_vertices);
  return limits;
}

}  // namespace

// Inlined into firmware's `main`, its frame would stay on the stack for good.
[[gnu::noinline]] tracer_status_t tracer_node_open(const tracer_node_options_t* given,
                                                   tracer_node_t** out) {
  if (!out) return null_argument(__func__);
  *out = nullptr;
  const auto options = read_options(given, offsetof(tracer_node_options_t, allocator));
  if (!options) return to_c(options.error());
  if (const status_t status = check(*options); failed(status)) return to_c(status);

  mem::block_source_t* source = &usual_source();
  mem::ref_t<allocator_t> allocator;
  if (options->allocator) {
    allocator = allocator_t::open(*options->allocator);
    source = allocator.get();
  }
  node_t* node = source ? open_node(*source, *options, limits_of(*options)) : nullptr;
  if (!node) {
    if (allocator) allocator->forget_release_hook();
    return to_c(out_of_memory());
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

tracer_status_t tracer_node_poll(tracer_node_t* handle, int64_t timeout_ns) {
  if (!handle) return null_argument(__func__);
  return with_node(handle, [&](node_t& node) { return node.poll(deadline_after(timeout_ns)); });
}
