#include "links/ws/lws.hpp"

#include "os/threads.hpp"

namespace tr::links::ws {
namespace {

constinit os::message_t fault;

bool load() noexcept {
  static constexpr std::array kNames{TRACER_LWS_FUNCTIONS(TRACER_FUNCTION_NAME)};
  if (!find_functions(TRACER_LWS_SONAME, kNames, &library, fault)) return false;
  library.lws_set_log_level(0, nullptr);
  return true;
}

}  // namespace

constinit lws_functions_t library{};

status_t load_lws() noexcept {
  if (const status_t status = load_library(TRACER_LWS_SONAME); failed(status)) return status;
  return os::once<load>() ? status_t::ok : os::fail(status_t::system, "%s", fault.text());
}

}  // namespace tr::links::ws
