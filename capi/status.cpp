#include "support.hpp"

using namespace tr;
using namespace tr::capi;

const char* tracer_status_name(tracer_status_t status) {
  const char* name = status_name(static_cast<status_t>(status));
  return name ? name : "unknown";
}

const char* tracer_last_error(void) { return last_error(); }

const char* tracer_version(void) { return TRACER_VERSION; }
