#include "vertex.hpp"

#include <tracer/net/request.hpp>

using namespace tr;
using namespace tr::capi;

const char* tracer_vertex::path_text() noexcept {
  if constexpr (!kHasMessages) return "";
  const graph::origin_t* path = local ? local->origin(node->source()) : remote().path.get();
  return path ? path->text() : "the vertex";
}

void tracer_vertex::destroy() noexcept {
  if (node->state() == node_t::state_t::inherited) return;
  const node_ref_t last = std::move(node);
  if (local) last->graph().let_go(*local);
  if (has_tail) tail().~tail_t();
  mem::destroy(last->source(), this, has_tail ? sizeof(tail_t) : 0);
}

status_t capi::explain(tracer_vertex& handle, status_t status) noexcept {
  if (!failed(status)) return status;
  if (status == status_t::backpressure) return out_of_memory();
  if (handle.local->is(graph::vertex_t::kRetired)) {
    return fail(status_t::not_found, "%s has been retired", handle.path_text());
  }
  return fail(status, "%s refused: %s", handle.path_text(), tracer_status_name(to_c(status)));
}

// A handler may have closed the handle, so the vertex goes unnamed.
status_t capi::explain_refusal(status_t status) noexcept {
  const char* cause = "its handlers refused it";
  if (status == status_t::not_found) cause = "it is retired, or its handlers refused it";
  if (status == status_t::backpressure)
    cause = "its reliable history is full, or its handlers refused it";
  return fail(status, "the vertex did not take the value: %s", cause);
}

namespace {

using policy_t = std::optional<graph::vertex_policy_t>;

result_t<policy_t> read_policy(const tracer_vertex_options_t& options) noexcept {
  const auto refuse = [](const char* cause) {
    return std::unexpected(fail(status_t::invalid_argument, "bad vertex options: %s", cause));
  };
  if ((options.retention | options.depth | options.history_bytes | options.share_threshold |
       options.delivery | options.flags) == 0) {
    return std::nullopt;
  }
  if constexpr (!config_t::kHasVertexExtras) return refuse("this build has no policies");
  graph::vertex_policy_t policy;
  policy.ring_reliable = (options.flags & TRACER_VERTEX_RELIABLE) != 0;
  policy.open_for_creation = (options.flags & TRACER_VERTEX_PEERS_CREATE) != 0;
  if (options.retention > TRACER_RETAIN_N || options.delivery > TRACER_DELIVER_EXPLICIT ||
      (options.flags & ~(TRACER_VERTEX_RELIABLE | TRACER_VERTEX_PEERS_CREATE)) != 0) {
    return refuse("an unknown retention, delivery mode or flag");
  }
  if (options.retention == TRACER_RETAIN_N) {
    if (options.depth == 0 || options.depth > graph::vertex_policy_t::kMaxDepth) {
      return refuse("TRACER_RETAIN_N needs a depth of 1 to 16777216");
    }
    policy.retention = graph::retention_t::n;
    policy.depth = options.depth;
  } else if (options.depth != 0 || options.history_bytes != 0 || policy.ring_reliable) {
    return refuse("depth, history_bytes and TRACER_VERTEX_RELIABLE need TRACER_RETAIN_N");
  }
  if (options.retention == TRACER_RETAIN_NONE) policy.retention = graph::retention_t::none;
  if (options.history_bytes != 0) policy.ring_bytes = options.history_bytes;
  if (options.share_threshold != 0) policy.share_threshold_bytes = options.share_threshold;
  policy.delivery_mode = static_cast<graph::delivery_mode_t>(options.delivery);
  return policy;
}

// The handle is drawn first, so that running out of memory leaves the tree as it was.
tracer_vertex* open(node_t& node, net::peer_ref_t peer, bytes_t key, std::int64_t wait_ns,
                    const policy_t& policy) noexcept {
  using tail_t = tracer_vertex::tail_t;
  const bool has_tail = peer || wait_ns != 0;
  auto handle = mem::ref_t<tracer_vertex>::adopt(mem::create_with<tracer_vertex>(
      node.source(), has_tail ? sizeof(tail_t) : 0, node, wait_ns != 0, has_tail));
  if (!handle) return nullptr;
  if (has_tail) new (&handle->tail()) tail_t{wait_ns, {}};
  if (peer) {
    handle->remote() = {std::move(peer), graph::origin_t::make(node.source(), key)};
    return handle->remote().path ? handle.leak() : nullptr;
  }
  handle->local = node.graph().open_held(key, policy ? &*policy : nullptr);
  // A publish would make it on first use, on an interrupt's stack.
  if (config_t::kIsSmall && handle->local) (void)handle->local->origin(node.source());
  return handle->local ? handle.leak() : nullptr;
}

status_t wait_for_local(tracer_vertex& vertex, std::size_t count, std::int64_t deadline,
                        std::size_t& found) noexcept {
  wire::key_t key;
  vertex.local->append_key(key);
  return vertex.node->wait(node_t::kGeneral, deadline, [&] {
    found = vertex.node->graph().survey(key.bytes()).subscribers;
    return found >= count;
  });
}

// No frame announces a subscriber, so the peer is asked until it has enough.
status_t wait_for_remote(tracer_vertex& vertex, std::size_t count, std::int64_t deadline,
                         std::size_t& found) noexcept {
  constexpr std::int64_t kPause = 10 * net::kMillisecond;
  node_t& node = *vertex.node;
  net::peer_t& peer = *vertex.remote().peer;
  while (found < count) {
    net::request_t request;
    request.start(peer, net::request_t::kind_t::count_subscribers, vertex.remote().key());
    status_t status = node.wait(node_t::kGeneral, deadline, [&] { return request.outcome(); });
    if (failed(status)) return status;
    status = request.outcome()->status;
    if (status == status_t::link_down && peer.kind != net::peer_t::kind_t::dialled) {
      return node.explain_link_down(peer);
    }
    if (failed(status) && status != status_t::not_found && status != status_t::link_down) {
      return fail(status, "%s refused to count its subscribers: %s", vertex.path_text(),
                  status_name(status));
    }
    found = request.count();
    if (found >= count) break;
    const std::int64_t again = std::min(deadline, now() + kPause);
    status = node.wait(node_t::kGeneral, again, [] { return false; });
    // A wait that ends early was cancelled.
    if (status != status_t::timeout || again == deadline || now() < again) return status;
  }
  return status_t::ok;
}

}  // namespace

tracer_status_t tracer_vertex_open(tracer_node_t* handle, const char* path,
                                   const tracer_vertex_options_t* given, tracer_vertex_t** out) {
  if (out) *out = nullptr;
  if (!handle || !path || !out) return null_argument(__func__);
  const auto options = read_options(given, offsetof(tracer_vertex_options_t, wait_ns) + 8);
  if (!options) return to_c(options.error());
  const result_t<policy_t> policy = read_policy(*options);
  if (!policy) return to_c(policy.error());
  return with_path(handle, path, [&](node_t& node, bytes_t key) {
    net::peer_ref_t peer = node.router().find_mount(key);
    if (peer && peer->kind == net::peer_t::kind_t::bus) return no_such_peer(path);
    if (peer && *policy) return under_a_mount("a policy", path);
    *out = open(node, std::move(peer), key, options->wait_ns, *policy);
    return *out ? status_t::ok : out_of_memory();
  });
}

void tracer_vertex_close(tracer_vertex_t* vertex) {
  if (vertex) vertex->release();
}

tracer_status_t tracer_wait_subscribers(tracer_vertex_t* vertex, size_t count, int64_t timeout_ns) {
  if (!vertex) return null_argument(__func__);
  if (!vertex->node->is_open()) return to_c(vertex->node->refuse());
  std::size_t found = 0;
  const status_t status = (vertex->is_remote() ? wait_for_remote : wait_for_local)(
      *vertex, count, deadline_after(timeout_ns), found);
  if (status != status_t::timeout) return to_c(status);
  return to_c(fail(status, "%s has %zu of %zu subscribers", vertex->path_text(), found, count));
}
