#include <tracer/net/serial_link.hpp>

#include "support.hpp"

using namespace tr;
using namespace tr::capi;

static_assert(TRACER_SERIAL_MIN_PACKET == net::serial_link_t::kLeastPacketBytes &&
              TRACER_SERIAL_MAX_PACKET == net::serial_link_t::kMostPacketBytes);
static_assert(TRACER_ALLOW_READ == static_cast<int>(net::rights_t::read) &&
              TRACER_ALLOW_ADMIN == static_cast<int>(net::rights_t::admin));

/// A serial link whose bytes the firmware carries.
struct tracer_serial final : net::serial_link_t {
  explicit tracer_serial(node_t& node) noexcept
      : serial_link_t(node.router(),
                      {.window = std::min(node.limits().max_frame, kMaxWindow), .is_frugal = true}),
        node(node_ref_t::retain(&node)) {}

  [[nodiscard]] net::peer_t* on_found() noexcept override { return peer.get(); }

  /// Whether it can take or give bytes now.
  [[nodiscard]] status_t check_call() const noexcept {
    if (!node->is_open()) return node_t::refuse();
    return graph::reclaimer_t::in_callback() ? node_t::refuse_to_wait() : status_t::ok;
  }

  void destroy() noexcept {
    const node_ref_t last = node;
    mem::destroy(last->source(), this);
  }

  void finish_close() noexcept {
    node->router().unmount(*peer);
    destroy();
  }

  node_ref_t node;
  net::peer_ref_t peer;
  deferred_call_t<tracer_serial, &tracer_serial::finish_close> closing;
};

namespace {

status_t open(node_t& node, bytes_t mount, net::rights_t rights, tracer_serial_t** out) noexcept {
  auto* serial = mem::create<tracer_serial>(node.source(), node);
  if (!serial) return out_of_memory();
  result_t<net::peer_ref_t> peer = std::unexpected(status_t::backpressure);
  if (serial->start(config_t::kRoutes ? tracer_random() : 0)) {
    peer = node.router().mount(mount, net::peer_t::kind_t::dialled, rights);
  }
  if (!peer) {
    serial->destroy();
    return fail(peer.error(), "");
  }
  serial->peer = std::move(*peer);
  *out = serial;
  return status_t::ok;
}

}  // namespace

// These are not inlined into `main`, where their frames would add up.
[[gnu::noinline]] tracer_status_t tracer_serial_open(tracer_node_t* handle, const char* mount,
                                                     int allow, tracer_serial_t** out) {
  if (out) *out = nullptr;
  if (!handle || !out) return null_argument(__func__);
  if (allow < TRACER_ALLOW_NOTHING || allow > TRACER_ALLOW_ADMIN ||
      (mount != nullptr) != config_t::kRoutes) {
    return to_c(fail(status_t::invalid_argument, ""));
  }
  const auto rights = static_cast<net::rights_t>(allow);
  if constexpr (config_t::kRoutes) {
    return with_path(handle, mount, [&](node_t& node, bytes_t key) {
      return key.empty() ? fail(status_t::invalid_path, "") : open(node, key, rights, out);
    });
  }
  return with_node(handle,
                   [&](node_t& node) { return open(node, as_bytes("\6serial"), rights, out); });
}

tracer_status_t tracer_serial_feed(tracer_serial_t* serial, const void* data, size_t len) {
  if (!serial || (!data && len != 0)) return null_argument(__func__);
  const status_t status = serial->check_call();
  const graph::section_t section;
  if (!failed(status)) serial->receive(bytes_at(data, len), now());
  return to_c(status);
}

[[gnu::noinline]] int tracer_serial_drain(tracer_serial_t* serial, void* out, size_t capacity) {
  if (!serial || !out || capacity < TRACER_SERIAL_MIN_PACKET) return null_argument(__func__);
  if (const status_t status = serial->check_call(); failed(status)) return to_c(status);
  const graph::section_t section;
  return static_cast<int>(serial->transmit({static_cast<std::byte*>(out), capacity}, now()));
}

int tracer_serial_state(tracer_serial_t* serial) {
  if (!serial) return null_argument(__func__);
  if (!serial->node->is_open()) return to_c(node_t::refuse());
  return static_cast<int>(serial->node->router().state_of(*serial->peer));
}

void tracer_serial_close(tracer_serial_t* serial) {
  if (serial) serial->closing.defer(*serial);
}
