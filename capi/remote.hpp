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

inline status_t nothing_stored(const char* path) noexcept {
  return fail(status_t::not_found, "%s has no value", path);
}

inline status_t nothing_written(const char* path) noexcept {
  return fail(status_t::timeout, "nothing was written to %s in time", path);
}

/// When to give up on a peer's answer: TRACER_FOREVER stands for the node's request timeout.
inline std::int64_t answer_deadline(const node_t& node, std::int64_t timeout) noexcept {
  return deadline_after(timeout < 0 ? node.config().request_timeout : timeout);
}

}  // namespace tr::capi
