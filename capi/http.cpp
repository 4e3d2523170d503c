#include "support.hpp"

using namespace tr;
using namespace tr::capi;

namespace {

void call_handler(const links::http_slot_t& slot, const links::http_request_t& request,
                  links::http_response_t& response) noexcept {
  const tracer_http_request_t asked{request.method, request.path, request.query};
  reinterpret_cast<tracer_http_fn>(slot.fn)(slot.ctx, &asked,
                                            reinterpret_cast<tracer_http_response_t*>(&response));
}

}  // namespace

tracer_status_t tracer_serve_http(tracer_node_t* handle, const char* mount, tracer_http_fn fn,
                                  void* ctx) {
  if (!handle || !mount || !fn) return null_argument(__func__);
  return with_path(handle, mount, [&](node_t& node, bytes_t key) {
    return node.with_endpoint(key, [&](links::endpoint_t& endpoint) {
      links::http_slot_t* slot = endpoint.http_slot();
      if (!slot) {
        return os::fail(status_t::invalid_argument, "%.200s is not a ws:// or wss:// listener",
                        mount);
      }
      if (slot->call.load()) {
        return os::fail(status_t::in_use, "%.200s has an HTTP handler already", mount);
      }
      slot->fn = reinterpret_cast<links::http_slot_t::erased_fn>(fn);
      slot->ctx = ctx;
      slot->call.store(call_handler);
      return status_t::ok;
    });
  });
}

tracer_status_t tracer_http_respond(tracer_http_response_t* response, int code,
                                    const char* content_type, const void* body, size_t len) {
  if (!response || !content_type || (!body && len != 0)) return null_argument(__func__);
  return to_c(reinterpret_cast<links::http_response_t*>(response)->respond(
      code, content_type, {static_cast<const std::byte*>(body), len}));
}
