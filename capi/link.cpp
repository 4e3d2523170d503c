#include "support.hpp"

using namespace tr;
using namespace tr::capi;

static_assert(TRACER_URL_MAX == links::url_t::kMaxBytes);
static_assert(TRACER_LOG_WARNING == static_cast<int>(links::level_t::warning));

tracer_status_t tracer_join(tracer_node_t* handle, const char* domain) {
  if (!handle) return null_argument(__func__);
  return with_node(handle, [&](node_t& node) { return node.join(domain); });
}

tracer_status_t tracer_listen(tracer_node_t* handle, const char* mount, const char* url) {
  if (!handle || !mount || !url) return null_argument(__func__);
  return with_path(handle, mount, [&](node_t& node, bytes_t key) { return node.listen(key, url); });
}

tracer_status_t tracer_connect(tracer_node_t* handle, const char* mount, const char* url) {
  if (!handle || !mount || !url) return null_argument(__func__);
  return with_path(handle, mount,
                   [&](node_t& node, bytes_t key) { return node.connect(key, url); });
}

tracer_status_t tracer_wait_link(tracer_node_t* handle, const char* mount, int64_t timeout_ns) {
  if (!handle || !mount) return null_argument(__func__);
  return with_path(handle, mount, [&](node_t& node, bytes_t key) {
    return node.wait_link(key, os::deadline_after(timeout_ns));
  });
}

tracer_status_t tracer_link_url(tracer_node_t* handle, const char* mount, char* url,
                                size_t capacity) {
  if (!handle || !mount || !url) return null_argument(__func__);
  return with_path(handle, mount, [&](node_t& node, bytes_t key) {
    return node.with_endpoint(key, [&](const links::endpoint_t& endpoint) {
      const std::size_t size = std::strlen(endpoint.url.text.data()) + 1;
      if (size > capacity) return os::fail(status_t::too_large, "the URL needs %zu bytes", size);
      std::memcpy(url, endpoint.url.text.data(), size);
      return status_t::ok;
    });
  });
}

tracer_status_t tracer_unmount(tracer_node_t* handle, const char* mount) {
  if (!handle || !mount) return null_argument(__func__);
  return with_path(handle, mount, [&](node_t& node, bytes_t key) { return node.unmount(key); });
}

int tracer_link_state(tracer_node_t* handle, const char* mount) {
  static_assert(TRACER_LINK_DIALLING == static_cast<int>(net::link_state_t::dialling) &&
                TRACER_LINK_LISTENING == static_cast<int>(net::link_state_t::listening));
  if (!handle || !mount) return null_argument(__func__);
  return with_path(handle, mount, [&](node_t& node, bytes_t key) {
    const net::peer_ref_t peer = node.router().find_mount(key);
    if (!peer || !same_bytes(peer->mount->key(), key)) return node_t::no_link_at(key);
    return static_cast<status_t>(node.router().state_of(*peer));
  });
}

tracer_status_t tracer_flush(tracer_node_t* handle, int64_t timeout_ns) {
  if (!handle) return null_argument(__func__);
  return with_node(handle,
                   [&](node_t& node) { return node.flush(os::deadline_after(timeout_ns)); });
}
