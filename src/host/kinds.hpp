#pragma once

#include "links/endpoint.hpp"

namespace tr::host {

/// The kind of link that serves `url`. Fails naming the cause.
result_t<const links::kind_t*> find_kind(const links::url_t& url) noexcept;

}  // namespace tr::host
