#pragma once

#include <tracer.h>

namespace tr::tools {

/// Answers a request for the browser console: `/`, or one of its files under `/console/`. Returns
/// false, having answered nothing, for any other path.
bool serve_console(const tracer_http_request_t& request, tracer_http_response_t* response) noexcept;

}  // namespace tr::tools
