#pragma once

#include "support.hpp"

/// A path resolved once. A loan holds a reference, so that it may outlive the application's.
struct tracer_vertex {
  /// What a handle under a mount has in place of a vertex.
  struct remote_t {
    tr::net::peer_ref_t peer;
    tr::graph::origin_ref_t path;

    [[nodiscard]] tr::bytes_t key() const noexcept { return peer->strip_mount(*path); }
  };
  /// Follows the handle in its block, if it waits or is under a mount.
  struct tail_t {
    std::int64_t wait_ns;
    remote_t remote;
  };

  tracer_vertex(tr::capi::node_t& node, bool waits, bool has_tail) noexcept
      : node(tr::capi::node_ref_t::retain(&node)), waits(waits), has_tail(has_tail) {}

  [[nodiscard]] tail_t& tail() noexcept { return *reinterpret_cast<tail_t*>(this + 1); }
  [[nodiscard]] remote_t& remote() noexcept { return tail().remote; }
  [[nodiscard]] bool is_remote() const noexcept { return tr::config_t::kRoutes && !local; }
  /// For messages.
  [[nodiscard]] const char* path_text() noexcept;

  /// Loans that are never returned must not wrap its count.
  [[nodiscard]] bool can_lend() const noexcept { return refs.load() < INT32_MAX; }
  void retain() noexcept { refs.add(); }
  void release() noexcept {
    if (refs.drop()) destroy();
  }
  void destroy() noexcept;

  tr::capi::node_ref_t node;
  tr::graph::vertex_t* local = nullptr;  ///< held
  tr::mem::ref_count_t<std::uint32_t> refs;
  const bool waits;
  const bool has_tail;
};

namespace tr::capi {

/// Runs `call` with the vertex of a handle that is not under a mount, on a node that is open. A
/// callback may close the handle meanwhile.
template <class Call>
tracer_status_t with_local(tracer_vertex& handle, const char* function, Call call) noexcept {
  if (!handle.node->is_open()) return to_c(handle.node->refuse());
  if (handle.is_remote()) return to_c(under_a_mount(function, handle.path_text()));
  const auto alive = mem::ref_t<tracer_vertex>::retain(&handle);
  return to_c(call(*handle.local));
}

/// Names the cause of a failure that the graph gave for the handle's vertex.
[[nodiscard]] status_t explain(tracer_vertex& handle, status_t status) noexcept;
/// The same for a value that a vertex did not take.
[[nodiscard, gnu::cold]] status_t explain_refusal(status_t status) noexcept;

}  // namespace tr::capi
