#pragma once

#include "links/endpoint.hpp"

namespace tr::links {

extern const kind_t kWs;
extern const kind_t kWss;

}  // namespace tr::links
