#include "links/unix/unix.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "links/stream/dialler.hpp"
#include "links/stream/listener.hpp"
#include "links/stream/unix_address.hpp"

namespace tr::links {
namespace {

status_t locate(const url_t& url, bool /*may_block*/, addresses_t& out) noexcept {
  const std::optional<address_t> address = unix_address(url.place());
  if (url.place()[0] != '/' || !address) {
    return os::fail(status_t::invalid_argument,
                    "bad URL \"%s\": write it as unix:///path, with a path of at most %zu bytes",
                    url.text.data(), kMaxSocketPath);
  }
  out.add(*address);
  return status_t::ok;
}

// A socket that refuses connections was left by a listener that died.
bool remove_if_stale(const char* path, const address_t& address) noexcept {
  struct stat file{};
  if (lstat(path, &file) != 0 || !S_ISSOCK(file.st_mode)) return false;
  const os::descriptor_t probe = os::open_stream_socket(AF_UNIX);
  return probe && ::connect(probe.get(), address.get(), address.size) != 0 &&
         errno == ECONNREFUSED && unlink(path) == 0;
}

result_t<endpoint_t*> listen(context_t& context, const url_t& url) noexcept {
  addresses_t addresses;
  if (const status_t status = locate(url, true, addresses); failed(status)) {
    return std::unexpected(status);
  }
  auto* listener = mem::create<listener_t>(context.router.source(), context,
                                           url.allow.value_or(net::rights_t::write));
  if (!listener) return std::unexpected(os::out_of_memory());

  address_t& address = addresses.all().front();
  int error = listener->acceptors[0].bind(address);
  if (error == EADDRINUSE && remove_if_stale(url.place(), address)) {
    error = listener->acceptors[0].bind(address);
  }
  if (error != 0) {
    listener->close();
    return std::unexpected(os::fail(error == EADDRINUSE ? status_t::in_use : status_t::system,
                                    "cannot listen on %s: %s", url.text.data(),
                                    os::describe_errno(error)));
  }
  listener->url = url;
  listener->clean_up = [](const url_t& bound) noexcept { unlink(bound.place()); };
  return listener;
}

result_t<endpoint_t*> connect(context_t& context, const url_t& url) noexcept {
  return dialler_t::open(context, url, locate);
}

}  // namespace

constinit const kind_t kUnix{"unix", listen, connect};

}  // namespace tr::links
