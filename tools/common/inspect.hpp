#pragma once

#include <tracer.h>

#include <cstdint>
#include <exception>
#include <string>

namespace tr::tools {

/// tracer_inspect for a `visit(const tracer_record_t&)` that may throw.
template <class Visit>
tracer_status_t inspect(tracer_node_t* node, const std::string& path, std::uint32_t kinds,
                        std::int64_t timeout_ns, Visit visit) {
  struct call_t {
    Visit& visit;
    std::exception_ptr thrown;
  } call{visit, {}};
  const auto on_record = [](void* ctx, const tracer_record_t* record) {
    auto& self = *static_cast<call_t*>(ctx);
    try {
      if (!self.thrown) self.visit(*record);
    } catch (...) {
      self.thrown = std::current_exception();
    }
  };
  const tracer_status_t status =
      tracer_inspect(node, path.c_str(), kinds, timeout_ns, on_record, &call);
  if (call.thrown) std::rethrow_exception(call.thrown);
  return status;
}

}  // namespace tr::tools
