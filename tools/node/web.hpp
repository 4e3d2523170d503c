#pragma once

#include <tracer.h>

#include <string>

#include "common/time.hpp"
#include "node/config.hpp"

namespace tr::tools::node {

namespace mqtt {
class bridge_t;
}

/// Answers the web listener's HTTP: the console, and Prometheus metrics. These need no token, so
/// they hold totals for the configured mounts, and no paths, subjects or addresses.
class web_t {
 public:
  /// `bridge` may be null.
  web_t(tracer_node_t* node, const config_t& config, const mqtt::bridge_t* bridge)
      : node_(node), config_(config), bridge_(bridge) {}

  /// A tracer_http_fn, whose context is a web_t.
  static void serve(void* self, const tracer_http_request_t* request,
                    tracer_http_response_t* response) noexcept;

 private:
  std::string metrics();
  void count_vertices();

  tracer_node_t* node_;
  const config_t& config_;
  const mqtt::bridge_t* bridge_;
  std::uint64_t vertices_ = 0;
  std::uint64_t published_ = 0;
  instant_t next_count_;
};

}  // namespace tr::tools::node
