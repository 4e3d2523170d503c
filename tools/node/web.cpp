#include "node/web.hpp"

#include "console/console.hpp"

namespace tr::tools::node {

void serve_web(void* /*ctx*/, const tracer_http_request_t* request,
               tracer_http_response_t* response) {
  serve_console(*request, response);
}

}  // namespace tr::tools::node
