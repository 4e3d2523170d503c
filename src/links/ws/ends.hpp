#pragma once

#include "links/secure/security.hpp"

namespace tr::links::ws {

// The two ends of a WebSocket link. `open_ciphers` is null for ws://. Both fail naming the cause.
result_t<disposed_t<channel_maker_t>> open_server(context_t& context, const url_t& url,
                                                  open_ciphers_fn open_ciphers) noexcept;
result_t<disposed_t<channel_maker_t>> open_client(context_t& context, const url_t& url,
                                                  open_ciphers_fn open_ciphers) noexcept;

}  // namespace tr::links::ws
