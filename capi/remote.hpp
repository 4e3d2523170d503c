#pragma once

#include <tracer/net/request.hpp>

#include "vertex.hpp"

namespace tr::capi {

/// Puts one question to the node that a vertex under a mount is on, and waits for the answer.
status_t ask_peer(tracer_vertex& vertex, net::request_t::kind_t kind, std::int64_t timeout,
                  graph::value_ref_t& out, graph::value_ref_t payload = {}) noexcept;
/// The same for any key under the mount of `peer`. It fills in the question's key.
[[nodiscard]] result_t<graph::value_ref_t> ask_peer(node_t& node, const net::peer_ref_t& peer,
                                                    bytes_t key,
                                                    net::request_t::question_t question,
                                                    std::int64_t timeout) noexcept;

}  // namespace tr::capi
