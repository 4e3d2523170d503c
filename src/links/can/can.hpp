#pragma once

#include "links/endpoint.hpp"

namespace tr::links {

extern const kind_t kCan;

}  // namespace tr::links
