#include "links/endpoint.hpp"

#include <charconv>

namespace tr::links {

result_t<net::peer_ref_t> endpoint_t::mount_client(const net::peer_traits_t& traits) noexcept {
  std::array<char, 24> name{'p'};
  const char* name_end = std::to_chars(&name[1], name.end(), clients_named_++).ptr;
  wire::key_t key;
  (void)key.append(mount->mount->key());
  if (key.push(as_bytes({name.data(), name_end})) != wire::path_fault_t::none) {
    return std::unexpected(status_t::invalid_path);
  }
  return mount->router.mount(key.bytes(), net::peer_t::kind_t::accepted, traits);
}

}  // namespace tr::links
