#pragma once

#include <sys/eventfd.h>

#include "host/node.hpp"
#include "os/gatherer.hpp"
#include "tracer.h"

// All that the portable part of the C API takes from Linux: a node that can wait, the clock, and
// messages. `bare/target.hpp` gives the same names to firmware.
namespace tr::capi {

using host::kPatience;
using host::node_t;
using os::deadline_after;
using os::fail;
using os::gatherer_t;
using os::last_error;
using os::now;
using os::out_of_memory;

inline constexpr bool kHasMessages = true;

/// Only firmware has paths that were encoded as it was compiled.
inline std::optional<bytes_t> encoded_key(const char* /*path*/) noexcept { return std::nullopt; }

/// Where memory comes from when the application names no allocator.
inline mem::block_source_t& usual_source() noexcept { return os::block_cache; }

inline constexpr net::limits_t kUsualLimits{};

/// A node with options that have been checked; null without memory.
[[nodiscard]] node_t* open_node(mem::block_source_t& source, const tracer_node_options_t& options,
                                const net::limits_t& limits) noexcept;

/// Shows on a descriptor, once one has been asked for, whether a take would succeed.
struct readiness_t {
  void show(bool is_ready) noexcept {
    if (!event || shows_ready == is_ready) return;
    shows_ready = is_ready;
    eventfd_t count = 1;
    (void)(is_ready ? eventfd_write(event.get(), count) : eventfd_read(event.get(), &count));
  }

  bool shows_ready = false;
  os::descriptor_t event;
  host::beacons_t::loan_t shutdown;
  os::descriptor_t pollable;  ///< an epoll set of those two
};

}  // namespace tr::capi
