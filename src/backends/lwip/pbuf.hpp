#pragma once

#include <tracer/view/rope.hpp>

struct pbuf;

namespace tr::backends {

/// A packet as a rope, with a link for each of its pbufs. Call it on lwIP's thread.
/// Ownership: takes over one reference to `packet`, even on failure. Any thread may drop the last
/// view of it; `pbuf_free` then runs on lwIP's.
[[nodiscard]] std::expected<view::rope_t, view::rope_error_t> rope_of_pbuf(
    mem::block_source_t& source, pbuf* packet) noexcept;

}  // namespace tr::backends
