#include "vertex.hpp"

#include <tracer/net/request.hpp>

using namespace tr;
using namespace tr::capi;

const char* tracer_vertex::path_text() noexcept {
  const graph::origin_t* path = local ? local->origin(node->source()) : remote().path.get();
  return path ? path->text() : "the vertex";
}

void tracer_vertex::destroy() noexcept {
  if (node->state() == node_t::state_t::inherited) return;
  const node_ref_t last = std::move(node);
  if (!local) remote().~remote_t();
  mem::destroy(last->source(), this, local ? 0 : sizeof(remote_t));
}

namespace {

tracer_vertex* open_remote(node_t& node, net::peer_ref_t peer, bytes_t key,
                           std::int64_t wait_ns) noexcept {
  using remote_t = tracer_vertex::remote_t;
  graph::origin_ref_t path = graph::origin_t::make(node.source(), key);
  if (!path) return nullptr;
  auto* handle =
      mem::create_with<tracer_vertex>(node.source(), sizeof(remote_t), node, nullptr, wait_ns);
  if (handle) new (&handle->remote()) remote_t{std::move(peer), std::move(path)};
  return handle;
}

// The handle is drawn first, so that running out of memory leaves the tree as it was.
tracer_vertex* open_local(node_t& node, bytes_t key, std::int64_t wait_ns) noexcept {
  auto* handle = mem::create<tracer_vertex>(node.source(), node, nullptr, wait_ns);
  if (!handle) return nullptr;
  handle->local = node.graph().open(key);
  if (handle->local) return handle;
  mem::destroy(node.source(), handle);
  return nullptr;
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
  constexpr std::int64_t kPause = 10 * os::kMillisecond;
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
      return os::fail(status, "%s refused to count its subscribers: %s", vertex.path_text(),
                      status_name(status));
    }
    found = request.count();
    if (found >= count) break;
    const std::int64_t again = std::min(deadline, os::now() + kPause);
    status = node.wait(node_t::kGeneral, again, [] { return false; });
    if (status != status_t::timeout || again == deadline) return status;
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
  return with_path(handle, path, [&](node_t& node, bytes_t key) {
    net::peer_ref_t peer = node.router().find_mount(key);
    if (peer && peer->kind == net::peer_t::kind_t::bus) return no_such_peer(path);
    *out = peer ? open_remote(node, std::move(peer), key, options->wait_ns)
                : open_local(node, key, options->wait_ns);
    return *out ? status_t::ok : os::out_of_memory();
  });
}

void tracer_vertex_close(tracer_vertex_t* vertex) {
  if (vertex) vertex->release();
}

tracer_status_t tracer_wait_subscribers(tracer_vertex_t* vertex, size_t count, int64_t timeout_ns) {
  if (!vertex) return null_argument(__func__);
  if (!vertex->node->is_open()) return to_c(vertex->node->refuse());
  std::size_t found = 0;
  const status_t status = (vertex->local ? wait_for_local : wait_for_remote)(
      *vertex, count, os::deadline_after(timeout_ns), found);
  if (status != status_t::timeout) return to_c(status);
  return to_c(os::fail(status, "%s has %zu of %zu subscribers", vertex->path_text(), found, count));
}
