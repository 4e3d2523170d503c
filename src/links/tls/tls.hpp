#pragma once

#include "links/endpoint.hpp"

namespace tr::links {

extern const kind_t kTls;

}  // namespace tr::links
