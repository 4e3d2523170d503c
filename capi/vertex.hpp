#pragma once

#include "support.hpp"

/// A path resolved once. A loan holds a reference, so that it may outlive the application's.
struct tracer_vertex {
  /// What a handle under a mount has in place of a vertex. It follows the handle in its block.
  struct remote_t {
    tr::net::peer_ref_t peer;
    tr::graph::origin_ref_t path;

    [[nodiscard]] tr::bytes_t key() const noexcept { return peer->strip_mount(*path); }
  };

  tracer_vertex(tr::host::node_t& node, tr::graph::vertex_t* local, std::int64_t wait_ns) noexcept
      : node(tr::host::node_ref_t::retain(&node)), local(local), wait_ns(wait_ns) {}

  [[nodiscard]] remote_t& remote() noexcept { return *reinterpret_cast<remote_t*>(this + 1); }
  /// For messages.
  [[nodiscard]] const char* path_text() noexcept;

  void retain() noexcept { refs.add(); }
  void release() noexcept {
    if (refs.drop()) destroy();
  }
  void destroy() noexcept;

  tr::host::node_ref_t node;
  tr::graph::vertex_t* local;
  std::int64_t wait_ns;
  tr::mem::ref_count_t<> refs;
};
