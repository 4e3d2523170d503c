#include "os/cancel.hpp"

#include <utility>

#include "tracer.h"

using tr::os::cancel_t;

static_assert(sizeof(cancel_t) <= sizeof(tracer_cancel_t) &&
              alignof(cancel_t) <= alignof(tracer_cancel_t));

tracer_cancel_t* tracer_cancel_use(tracer_cancel_t* cancel) {
  return reinterpret_cast<tracer_cancel_t*>(
      std::exchange(cancel_t::obeyed, reinterpret_cast<cancel_t*>(cancel)));
}

void tracer_cancel(tracer_cancel_t* cancel) {
  if (cancel) reinterpret_cast<cancel_t*>(cancel)->fire();
}
