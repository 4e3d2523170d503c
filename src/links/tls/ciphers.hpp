#pragma once

#include "links/secure/security.hpp"

namespace tr::links::tls {

/// An `open_ciphers_fn`, for `cert=`, `key=`, `ca=` and `name=`.
result_t<cipher_maker_t*> open_ciphers(mem::block_source_t& source, const url_t& url,
                                       role_t role) noexcept;

}  // namespace tr::links::tls
