#pragma once

#include "links/stream/channel.hpp"

namespace tr::links {

/// Listens on TCP at a URL's `host:port`. `channels` is null for bare frames. Fails naming the
/// cause.
result_t<endpoint_t*> listen_on_host(context_t& context, const url_t& url,
                                     disposed_t<channel_maker_t> channels) noexcept;

}  // namespace tr::links
