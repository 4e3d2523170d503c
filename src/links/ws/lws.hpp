#pragma once

#include <libwebsockets.h>

#include "links/secure/library.hpp"

// clang-format off
#define TRACER_LWS_FUNCTIONS(X) \
  X(lws_add_http_common_headers) X(lws_add_http_header_by_name) X(lws_adopt_socket) \
  X(lws_client_connect_via_info) X(lws_context_destroy) X(lws_create_context) \
  X(lws_finalize_write_http_header) X(lws_get_opaque_user_data) X(lws_get_socket_fd) \
  X(lws_hdr_copy) X(lws_service) X(lws_set_log_level) X(lws_set_opaque_user_data) \
  X(lws_set_timeout)
// clang-format on

namespace tr::links::ws {

struct lws_functions_t {
  TRACER_LWS_FUNCTIONS(TRACER_FUNCTION_POINTER)
};

/// Usable once `load_lws` has succeeded.
extern lws_functions_t library;

/// Fails naming the cause.
[[nodiscard]] status_t load_lws() noexcept;

}  // namespace tr::links::ws
