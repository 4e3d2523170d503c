#pragma once

#include <tracer.h>

namespace tr::tools::node {

/// Answers the web listener's HTTP.
void serve_web(void* ctx, const tracer_http_request_t* request, tracer_http_response_t* response);

}  // namespace tr::tools::node
