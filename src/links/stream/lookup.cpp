#include "links/stream/lookup.hpp"

#include "os/threads.hpp"

namespace tr::links {

mem::ref_t<lookup_t> lookup_t::start(locate_fn locate, const url_t& url) noexcept {
  auto lookup = mem::ref_t<lookup_t>::adopt(mem::create<lookup_t>(os::block_cache, locate, url));
  if (!lookup) return {};
  const auto run = [](void* ctx) -> void* {
    const auto self = mem::ref_t<lookup_t>::adopt(static_cast<lookup_t*>(ctx));
    self->status = self->locate_(self->url_, true, self->addresses);
    self->fault.format("%s", os::last_error());
    self->done_.store(true);
    return nullptr;
  };
  mem::ref_t<lookup_t> for_thread = lookup;
  pthread_t thread{};
  if (os::start_thread(thread, "tracer-lookup", run, for_thread.get()) != 0) return {};
  (void)for_thread.leak();
  pthread_detach(thread);
  return lookup;
}

void lookup_t::release() noexcept {
  if (refs_.drop()) mem::destroy(os::block_cache, this);
}

}  // namespace tr::links
