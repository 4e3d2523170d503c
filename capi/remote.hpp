#pragma once

#include <tracer/net/request.hpp>

#include "vertex.hpp"

namespace tr::capi {

/// Puts one question to the node that a vertex under a mount is on, and waits for the answer.
status_t ask_peer(tracer_vertex& vertex, net::request_t::kind_t kind, std::int64_t timeout,
                  graph::value_ref_t& out, graph::value_ref_t payload = {}) noexcept;

}  // namespace tr::capi
